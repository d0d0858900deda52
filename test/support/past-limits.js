// Calls the library just past each limit in docs/limits.md. It is a program, so that its heap can be capped.
import assert from "node:assert/strict";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../dist/index.js";
import { PROJECT } from "./programs.js";
import { refusal } from "./world.js";

const [workspace, taskId] = process.argv.slice(2);
const db = await openDatabase(".");
const many = (length) => Array.from({ length }, (_, index) => `item${index}`);
const keyed = (length, value) => Object.fromEntries(many(length).map((key) => [key, value]));
const text = (length) => "x".repeat(length);
const [label, path, message] = [257, 4097, 262_145].map(text);
const view = (options) => db.createView({ write: ["src"], ...options });
const run = (options) => db.run({ write: ["src"], command: ["true"], ...options });
const check = (options) => db.addCheck({ name: "test", command: ["true"], ...options });
const summary = (options) => db.setSummary({ path: "src", text: "x", ...options });
const request = (options) => db.requestScope({ workspace, read: ["lib"], ...options });
const show = (options) => db.show({ path: "README.md", ...options });
const changesetId = "abcd";

function fileWith(content, size) {
  const file = `${workspace}.json`;
  writeFileSync(file, JSON.stringify(content));
  if (size) truncateSync(file, size);
  return file;
}

/** By the start of a row in docs/limits.md. */
const PAST_LIMITS = {
  "A path": [
    () => view({ write: [path] }),
    () => view({ write: [`${"é".repeat(100)}/`.repeat(21)] }),
    () => view({ write: ["x/".repeat(257)] }),
    () => view({ write: [text(256)] }),
    () => db.restore({ path, to: "HEAD" }),
    () => db.links({ path }),
  ],
  "A message": [
    () => db.apply({ workspace, message }),
    () => db.revokeView({ viewId: taskId, reason: message }),
    () => db.openTask({ goal: message }),
    () => db.commentOnChangeset({ changesetId, message }),
  ],
  "A label": [
    () => view({ label }),
    () => view({ task: taskId, step: label }),
    () => summary({ tag: [label] }),
    () => summary({ resource: label }),
    () => db.apply({ workspace, operationId: label }),
  ],
  "A duration": [() => view({ ttl: "36501d" }), () => check({ timeout: "36501d" })],
  Metadata: [
    () => db.collect({ workspace, meta: keyed(65, "") }),
    () => db.collect({ workspace, meta: { [label]: "" } }),
    () => db.collect({ workspace, meta: { key: path } }),
  ],
  "A view's scope": [
    () => view({ read: many(100_001) }),
    () => view({ write: many(100_001) }),
    () => view({ hide: many(1001) }),
    () => view({ readGlob: [path] }),
  ],
  "`--setup`": [
    () => view({ setup: text(16_385) }),
    () => view({ setup: "true", setupKey: many(1001) }),
    () => db.setPolicy({ preset: "dev", setup: text(16_385) }),
  ],
  "`--read-find`": [
    () => view({ readFind: many(65) }),
    () => view({ readFind: ["x"], top: 1001 }),
    () => view({ readLinked: many(1001) }),
    () => view({ readLinked: ["src"], depth: 101 }),
  ],
  "A grant": [
    () => db.grantView({ workspace, read: many(100_001) }),
    () => db.grantView({ workspace, write: many(100_000) }),
  ],
  "A request for a wider scope": [() => request({ write: many(101) }), () => request({ reason: text(2001) })],
  "`--provide`": [() => view({ provide: many(1001) }), () => db.apply({ workspace, map: many(10_001) })],
  "`--allow-host`": [() => run({ allowHost: many(1001) }), () => run({ allowHost: [text(301)] })],
  "`--publish`": [
    () => run({ publish: many(101).map((_, at) => 2000 + at) }),
    () => run({ publish: [65_536] }),
  ],
  "A profile": [
    () => run({ profile: [fileWith({}, 2 ** 20 + 1)] }),
    () => run({ profile: [fileWith({ allowHost: many(1001) })] }),
  ],
  "The MCP tools for runs": [
    () => db.startRun({ preset: "dev", command: many(1001) }),
    () => db.startRun({ preset: "dev", command: [text(65_537)] }),
    () => db.runStatus({ run: "abcd", waitSeconds: 301 }),
  ],
  "The policy": [
    () => db.setPolicy({ hidden: many(1001) }),
    () => db.setPolicy({ from: fileWith({ presets: keyed(1001, { write: ["src"] }) }) }),
  ],
  "A check": [
    () => check({ name: text(65) }),
    () => check({ command: many(1001) }),
    () => check({ command: [text(65_537)] }),
    () => check({ paths: many(1001) }),
  ],
  "The checks of a policy": [
    () => db.setPolicy({ from: fileWith({ checks: keyed(101, { command: ["true"] }) }) }),
    () => db.apply({ workspace, jobs: 65 }),
  ],
  "The reason of `--skip-checks`": [() => db.apply({ workspace, skipChecks: text(1025) })],
  "`apply A B C`": [() => db.apply({ changesetIds: many(10_001) })],
  "The line of a comment": [
    () => db.commentOnChangeset({ changesetId, message: "x", path: "src", line: 1e9 + 1 }),
  ],
  "The ids of one `changeset reject`": [() => db.rejectChangeset({ changesetId, changesetIds: many(1001) })],
  "A task": [() => db.citeTask({ taskId, paths: many(10_001) })],
  "A summary": [() => summary({ text: text(65_537) }), () => summary({ tag: many(65) })],
  "A query": [() => db.query({ terms: many(33) }), () => db.query({ terms: [label] })],
  "`--grep`": [() => db.query({ regex: path }), () => db.query({ regex: "(x{1000}){11}" })],
  "The text of `index find`": [() => db.find({ text: message }), () => db.find({ text: "x", limit: 1001 })],
  "`--section`": [
    () => show({ section: text(1025) }),
    () => show({ symbol: text(1025) }),
    () => show({ encoding: text(65) }),
  ],
  "The name of a branch": [() => view({ branch: label }), () => db.setPolicy({ follow: label })],
  "The name of a preset": [() => view({ preset: label }), () => db.setPolicy({ defaultPreset: label })],
  "A secret": [() => view({ controllerToken: path }), () => db.recoverSession({ recoverySecret: path })],
  "The files of one edit": [() => db.checkEdit({ workspace, paths: many(10_001) })],
  "The words of `log --text`": [() => db.log({ text: text(1025) })],
};

const rows = readFileSync(join(PROJECT, "docs/limits.md"), "utf8").split("\n");
/** The ways in which the page may write a limit. That of `changeset reject` counts the first id too. */
const spellings = (limit) => [limit, limit + 1, limit / 2 ** 20].map((each) => each.toLocaleString("en"));

const problems = [];
for (const [subject, calls] of Object.entries(PAST_LIMITS)) {
  const stated = rows.find((row) => row.startsWith(`| ${subject}`) && !/\w/.test(row[subject.length + 2]));
  for (const call of calls) {
    try {
      const { limit } = (await refusal("E_LIMIT", call())).details ?? {};
      const numbers = stated.match(/\d+(,\d{3})*/g);
      assert.ok(!limit || spellings(limit).some((each) => numbers.includes(each)), `the page lacks ${limit}`);
    } catch (error) {
      problems.push(`${subject}: ${call}: ${error.message.slice(0, 200)}`);
    }
  }
}
await db.close();
assert.deepEqual(problems, []);
