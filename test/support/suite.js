import { basename } from "node:path";
import { suite } from "uvu";
import { World } from "./world.js";

const tests = suite(basename(process.argv[1]));
let started = false;

/** Registers a test. `body` gets a world of its own, which is removed afterwards. ONLY=text picks tests by name. */
export function test(name, body) {
  if (process.env.ONLY && !name.includes(process.env.ONLY)) return;
  tests(name, async () => {
    const world = new World();
    try {
      await body(world);
    } catch (error) {
      // uvu takes `details` for text of its own, and stops without a word when it is not.
      const plain = new Error(error.code ? `${error.code}: ${error.message}` : error.message);
      throw Object.assign(plain, { stack: (error.cause ?? error).stack });
    } finally {
      await world.dispose();
    }
  });
  if (!started) queueMicrotask(() => tests.run());
  started = true;
}

/** A test that needs a system program. Where `found` is false it is skipped, except in CI, where it fails. */
test.needs = (program, found, name, body) => {
  if (found) return test(name, body);
  if (process.env.CI) return test(name, () => Promise.reject(new Error(`${program} is missing`)));
  console.log(`SKIPPED ${name}: needs ${program}`);
};
