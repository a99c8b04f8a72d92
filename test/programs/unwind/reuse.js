// Run with --expose-gc. Compiles one function after another, each of which dies before the next, and
// prints when each began, in nanoseconds of the monotonic clock.
for (let round = 0; round < 24; round++) {
  console.log(`phase${round}`, String(process.hrtime.bigint()));
  const body = "let sum = 0; for (let i = 0; i < 300000; i++) sum = (sum * 31 + i) | 0; return sum;";
  let phase = new Function(`return function phase${round}() { ${body} }`)();
  for (const end = process.cpuUsage().user + 40000; process.cpuUsage().user < end; ) phase();
  phase = null;
  for (let turn = 0; turn < 3; turn++) gc();
}
