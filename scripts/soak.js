// `npm run soak [-- PART… OPTION…]`: every scenario under every fault and race, at steps spread over its command,
// then the model and fuzz tests with more seeds. docs/testing-faults.md has the parts and the options.
import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { RACES } from "../test/faults/races.js";
import { SCENARIOS } from "../test/faults/scenarios/index.js";
import { seeded } from "../test/support/random.js";

const RESTART = "kill under another host name";

/** How many trials each case gets at scale 1. */
const TRIALS = {
  kill: 5,
  "full disk": 2,
  "read-only disk": 2,
  "clock jump": 1,
  [RESTART]: 1,
  race: 2,
  instant: 1,
};
const SEEDS = { model: 3, "queue-model": 6, properties: 50, fuzz: 7500, limits: 1 };
/** A restart mostly waits for the dead process to count as dead. */
const RESTARTS_PER_JOB = 4;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    scale: { type: "string", default: "1" },
    "every-step": { type: "boolean", default: false },
    seed: { type: "string", default: "1" },
    scenario: { type: "string", multiple: true, default: Object.keys(SCENARIOS) },
    fault: { type: "string", multiple: true },
    refs: { type: "string", multiple: true, default: ["files", "reftable"] },
    jobs: { type: "string", default: `${availableParallelism()}` },
  },
});
const [scale, seed, jobs] = [values.scale, values.seed, values.jobs].map(Number);
const scaled = (count) => Math.ceil(count * scale);
const isWanted = (fault) => values.fault?.includes(fault) ?? true;
const cases = values.scenario.flatMap((name) => values.refs.map((refs) => ({ name, refs })));
/** For the costlier parts, in which the scenarios take turns with the formats. */
const casesInTurn = (turn) =>
  values["every-step"] || scale > 1
    ? cases
    : values.scenario.map((name, index) => ({
        name,
        refs: values.refs[(index + turn + seed) % values.refs.length],
      }));

const totals = { tried: 0, fired: 0, failed: 0 };
const measured = new Map();
const idle = [];

/**
 * A trial blocks on its own Git commands, which would hold up the others, so each gets a process to itself.
 * Ctrl-C does not reach that, so it finishes its trial and removes its files.
 */
async function trial(name, refs, trouble = {}) {
  const child = idle.pop() ?? fork("test/faults/trial-process.js", { detached: true });
  const { result, failure } = await new Promise((resolve) => {
    const message = `${name} on ${refs} with ${JSON.stringify(trouble)}: the trial's process ended`;
    const crashed = () => resolve({ failure: { message } });
    child.once("exit", crashed).once("message", (answer) => (child.off("exit", crashed), resolve(answer)));
    child.send([name, refs, trouble]);
  });
  if (child.connected) idle.push(child);
  return failure ? Promise.reject(failure) : result;
}

/** The steps and the time of a command that nothing disturbs. Git's steps hardly depend on the scenario. */
function measure({ name, refs }, race) {
  const key = `${race?.race ?? name} ${refs}`;
  if (!measured.has(key)) measured.set(key, trial(name, refs, race));
  return measured.get(key);
}

/** One step at random from each of `count` equal stretches. */
function stepsAmong(steps, count, random) {
  const length = values["every-step"] ? steps : Math.min(steps, scaled(count));
  return Array.from({ length }, (_, index) => 1 + Math.floor((index * steps + random.below(steps)) / length));
}

async function count(attempt) {
  const { fired, failure } = await attempt.catch((error) => ({ fired: error.fired, failure: error }));
  totals.tried++;
  if (fired) totals.fired++;
  if (failure) totals.failed++;
  if (failure) console.log(`FAILED ${failure.message}`);
}

/** Runs a trial for each trouble that `troublesOf` gives for each of `subjects`. */
async function runTrials(subjects, troublesOf, width = jobs) {
  const random = seeded(seed);
  async function* trials() {
    for (const subject of subjects) {
      const planned = troublesOf(subject, random);
      for (const trouble of await planned.catch(() => (count(planned), [])))
        yield [subject.name, subject.refs, trouble];
    }
  }
  const next = trials();
  const work = async () => {
    for await (const each of next) await count(trial(...each));
  };
  await Promise.all(Array.from({ length: width }, work));
}

const faultsAtSteps = (faults) => async (subject, random) => {
  const { steps } = await measure(subject);
  return faults
    .filter(isWanted)
    .flatMap((fault) => stepsAmong(steps, TRIALS[fault], random).map((at) => ({ fault, at })));
};

async function runFile(file) {
  const env = { ...process.env, SEEDS: `${scaled(SEEDS[file])}` };
  const child = spawn(process.execPath, [`test/faults/${file}.test.js`], { env, stdio: "inherit" });
  const [status] = await once(child, "close");
  if (status !== 0) throw new Error(`${file}.test.js`);
  return {};
}

const PARTS = {
  steps: () => runTrials(cases, faultsAtSteps(["kill", "full disk", "read-only disk", "clock jump"])),

  restarts: () => runTrials(casesInTurn(1), faultsAtSteps([RESTART]), jobs * RESTARTS_PER_JOB),

  races() {
    const pairs = Object.entries(RACES).flatMap(([race, { scenarios }], turn) =>
      casesInTurn(turn).flatMap((subject) =>
        isWanted(race) && scenarios.test(subject.name) ? { ...subject, race } : [],
      ),
    );
    const troublesOf = async ({ race, ...subject }, random) => {
      const lengths = { ours: await measure(subject), git: await measure(subject, { race, paused: "git" }) };
      return Object.entries(lengths).flatMap(([paused, { steps }]) =>
        stepsAmong(steps, TRIALS.race, random).map((at) => ({ race, paused, at })),
      );
    };
    // One side of a race often waits for the other.
    return runTrials(pairs, troublesOf, jobs + 1);
  },

  /** A kill at a random instant, after the time that Node needs to start. */
  instants: () =>
    runTrials(cases, async (subject, random) => {
      const { ms } = await measure(subject);
      const afterMs = () => Math.round(ms * (0.3 + random.below(600) / 1000));
      return Array.from({ length: scaled(TRIALS.instant) }, () => ({ fault: "kill", afterMs: afterMs() }));
    }),

  /** The faults that last as long as the command. A race with `git gc` goes differently each time. */
  throughout: () =>
    runTrials(casesInTurn(0), async () =>
      ["closed output", ...Array(scaled(1)).fill("endless git gc")]
        .filter(isWanted)
        .map((fault) => ({ fault })),
    ),

  ...Object.fromEntries(Object.keys(SEEDS).map((file) => [file, () => count(runFile(file))])),
};

const unknown = [
  ...positionals.filter((part) => !(part in PARTS)),
  ...values.scenario.filter((name) => !(name in SCENARIOS)),
];
if (unknown.length > 0 || !(scale > 0 && jobs > 0 && seed >= 0)) {
  console.error(
    unknown.length > 0
      ? `There is no part or scenario "${unknown[0]}".`
      : "--scale, --seed and --jobs take numbers.",
  );
  console.error(`Parts: ${Object.keys(PARTS).join(", ")}\nScenarios: ${Object.keys(SCENARIOS).join("; ")}`);
  process.exit(2);
}

function report(title, before, since) {
  const [tried, fired, failed] = Object.keys(totals).map((name) => totals[name] - before[name]);
  const seconds = Math.round((performance.now() - since) / 1000);
  console.log(`${title}: ${tried} tried, ${fired} faults fired, ${failed} failed, ${seconds} s`);
}

for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  const [before, since] = [{ ...totals }, performance.now()];
  await PARTS[part]();
  for (const child of idle.splice(0)) child.disconnect();
  report(part, before, since);
}
report("in all", { tried: 0, fired: 0, failed: 0 }, 0);
process.exitCode = totals.failed > 0 ? 1 : 0;
