// Spends half its time in a compiled function, and half in ones too short-lived to be compiled.
// Prints what a program can see of its options.
function compiledLeaf(turns) {
  let sum = 0;
  for (let i = 0; i < turns; i++) sum = (sum * 31 + i) | 0;
  return sum;
}

function busyFor(microseconds, work) {
  const end = process.cpuUsage().user + microseconds;
  for (let round = 0; process.cpuUsage().user < end; round++) work(round);
}

busyFor(400000, () => compiledLeaf(1000000));
busyFor(400000, (round) => {
  const source = `(function interpretedOnce() { return "${round}".repeat(300000).split("1"); })()`;
  require("vm").runInThisContext(source, "once.js");
});
console.log(process.env.NODE_OPTIONS, process.execArgv, require("fs").readdirSync(".").filter((name) => !name.startsWith("sampler")));
