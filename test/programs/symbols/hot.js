// Spends its time in JIT-compiled functions.
function innerLoop(turns) {
  let sum = 0;
  for (let i = 0; i < turns; i++) sum = (sum * 31 + i) | 0;
  return sum;
}

function outerLoop() {
  let sum = 0;
  while (process.cpuUsage().user < 600000) sum ^= innerLoop(2000000);
  return sum;
}

console.log(process.pid, outerLoop());
