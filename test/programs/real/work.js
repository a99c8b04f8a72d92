// Computes on the main thread and on a worker, and runs a child process.
const { Worker, isMainThread, parentPort } = require("worker_threads");
const { execSync } = require("child_process");

function hotLoop(rounds) {
  let state = 1;
  for (let i = 0; i < rounds; i++) state = (Math.imul(state, 31) + i) | 0;
  return state;
}

let total = 0;
for (let i = 0; i < 4000; i++) total ^= hotLoop(100000 + i);
if (isMainThread) {
  console.log(total, execSync("echo child").toString());
  new Worker(__filename).on("message", console.log);
} else {
  parentPort.postMessage(total);
}
