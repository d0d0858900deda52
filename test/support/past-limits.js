// Calls the library just past each limit in docs/limits.md. It is a program, so that its heap can be capped.
import { writeFileSync } from "node:fs";
import { openDatabase } from "../../dist/index.js";
import { refusal } from "./world.js";

const [workspace, taskId] = process.argv.slice(2);
const db = await openDatabase(".");
const many = (length) => Array.from({ length }, (_, index) => `item${index}`);
const keyed = (length, value) => Object.fromEntries(many(length).map((key) => [key, value]));
const [label, path, message] = [257, 4097, 262_145].map((length) => "x".repeat(length));
const view = (options) => db.createView({ write: ["src"], ...options });
const summary = (options) => db.setSummary({ path: "src", text: "x", ...options });
const policyFile = `${workspace}.json`;
writeFileSync(policyFile, JSON.stringify({ presets: keyed(1001, { write: ["src"] }) }));

for (const call of [
  () => view({ write: [path] }),
  () => view({ write: [`${"é".repeat(100)}/`.repeat(21)] }),
  () => view({ write: ["x/".repeat(257)] }),
  () => view({ write: ["x".repeat(256)] }),
  () => db.apply({ workspace, message }),
  () => db.revokeView({ viewId: taskId, reason: message }),
  () => db.openTask({ goal: message }),
  () => view({ label }),
  () => view({ task: taskId, step: label }),
  () => summary({ tag: [label] }),
  () => summary({ resource: label }),
  () => db.apply({ workspace, operationId: label }),
  () => db.collect({ workspace, meta: keyed(65, "") }),
  () => db.collect({ workspace, meta: { [label]: "" } }),
  () => db.collect({ workspace, meta: { key: path } }),
  () => view({ read: many(100_001) }),
  () => view({ write: many(100_001) }),
  () => view({ hide: many(1001) }),
  () => view({ readGlob: [path] }),
  () => view({ provide: many(1001) }),
  () => db.apply({ workspace, map: many(10_001) }),
  () => db.setPolicy({ hidden: many(1001) }),
  () => db.setPolicy({ from: policyFile }),
  () => db.citeTask({ taskId, paths: many(10_001) }),
  () => summary({ text: "x".repeat(65_537) }),
  () => summary({ tag: many(65) }),
  () => db.query({ terms: many(33) }),
  () => db.query({ terms: [label] }),
  () => view({ controllerToken: path }),
  () => db.recoverSession({ recoverySecret: path }),
]) {
  await refusal("E_LIMIT", call()).catch((error) => Promise.reject(new Error(`${call}: ${error.message}`)));
}
await db.close();
