// `npm run soak [-- PART… OPTION…]`: the fault, model and fuzz tests at full length. It takes hours.
import { spawnSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { FAULTS } from "../test/faults/inject.js";
import { SCENARIOS } from "../test/faults/scenarios/index.js";
import { trial } from "../test/faults/trial.js";
import { seeded } from "../test/support/random.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    scenario: { type: "string", multiple: true, default: Object.keys(SCENARIOS) },
    fault: { type: "string", multiple: true, default: Object.keys(FAULTS) },
    refs: { type: "string", multiple: true, default: ["files", "reftable"] },
    jobs: { type: "string", default: `${availableParallelism()}` },
    every: { type: "string", default: "1" },
    instants: { type: "string", default: "1000" },
    races: { type: "string", default: "20" },
    seeds: { type: "string", default: "200" },
  },
});
const totals = { passed: 0, failed: 0, tried: 0, fired: 0 };
const cases = values.scenario.flatMap((name) => values.refs.map((refs) => ({ name, refs })));

/** `redraw`, if given, replaces each trial whose command ended before the fault came. */
async function runTrials(title, trials, redraw) {
  const before = { ...totals };
  const work = async () => {
    for (let next; (next = trials.shift());) {
      totals.tried++;
      try {
        const result = await trial(...next);
        totals.passed++;
        if (result.fired) totals.fired++;
        else if (redraw) trials.push(redraw(result));
      } catch (error) {
        totals.failed++;
        if (error.fired) totals.fired++;
        console.log(error.message);
      }
    }
  };
  await Promise.all(Array.from({ length: Number(values.jobs) }, work));
  const [tried, fired, failed] = ["tried", "fired", "failed"].map((count) => totals[count] - before[count]);
  console.log(`${title}: ${tried} tried, ${fired} fired, ${failed} failed`);
}

const PARTS = {
  /** Each fault at every write step. */
  async steps() {
    for (const { name, refs } of cases) {
      const { steps } = await trial(name, refs);
      // Step 0 is before the command starts.
      const chosen = Array.from({ length: steps + 1 }, (_, index) => steps - index).filter(
        (_, index) => index % Number(values.every) === 0,
      );
      for (const fault of values.fault)
        await runTrials(
          `${name}, ${refs}, ${fault}`,
          chosen.map((at) => [name, refs, { fault, at }]),
        );
    }
  },

  /** A kill at random instants, after the time that Node needs to start. One that comes too late is drawn again. */
  async instants() {
    const random = seeded(1);
    for (const { name, refs } of cases) {
      const measured = await trial(name, refs);
      const length = Math.ceil(Number(values.instants) / cases.length);
      const draw = ({ ms }) => [
        name,
        refs,
        { fault: "kill", afterMs: Math.round(ms * (0.3 + random.below(700) / 1000)) },
      ];
      await runTrials(
        `${name}, ${refs}, killed at random`,
        Array.from({ length }, () => draw(measured)),
        draw,
      );
    }
  },

  /** The faults that last as long as the command. A race with `git gc` goes differently each time. */
  async throughout() {
    for (const { name, refs } of cases) {
      await runTrials(`${name}, ${refs}, closed output`, [[name, refs, { fault: "closed output" }]]);
      await runTrials(
        `${name}, ${refs}, endless git gc`,
        Array.from({ length: Number(values.races) }, () => [name, refs, { fault: "endless git gc" }]),
      );
    }
  },

  seeds() {
    for (const [file, scale] of [
      ["model", 1],
      ["queue-model", 1],
      ["properties", 5],
      ["fuzz", 500],
      ["limits", 1],
    ]) {
      const env = { ...process.env, SEEDS: `${Number(values.seeds) * scale}` };
      const { status } = spawnSync(process.execPath, [`test/faults/${file}.test.js`], {
        env,
        stdio: "inherit",
      });
      totals[status === 0 ? "passed" : "failed"]++;
    }
  },
};

for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) await PARTS[part]();
console.log(`${totals.tried} faults tried, ${totals.fired} fired`);
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed > 0 ? 1 : 0;
