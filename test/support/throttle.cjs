// Copies standard input to standard output: `throttle.cjs BYTES_A_SECOND [STALL_AFTER_BYTES]`.
const { existsSync } = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");

const [rate, limit = Infinity] = process.argv.slice(2).map(Number);
const STEP = 8192;
const testDirectory = process.cwd();

(async () => {
  let passed = 0;
  for await (const chunk of process.stdin) {
    for (let at = 0; at < chunk.length; at += STEP) {
      const part = chunk.subarray(at, at + STEP);
      if ((passed += part.length) > limit) {
        while (existsSync(testDirectory)) await sleep(50);
        return;
      }
      await new Promise((resolve) => process.stdout.write(part, resolve));
      await sleep((part.length / rate) * 1000);
    }
  }
})();
