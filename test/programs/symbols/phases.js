// Runs one JIT-compiled function until SIGUSR2, and then one that was never compiled before.
function morning() {
  let sum = 0;
  for (let i = 0; i < 5000000; i++) sum = (sum * 31 + i) | 0;
  return sum;
}

function evening() {
  let sum = 0;
  for (let i = 0; i < 5000000; i++) sum = (sum * 37 + i) | 0;
  return sum;
}

let phase = morning;
process.on("SIGUSR2", () => (phase = evening));
setInterval(() => phase(), 1);
console.log("ready");
