import assert from "node:assert/strict";
import { test } from "../support/suite.js";
import { refusal } from "../support/world.js";

const SECRET_IN_GBK = Buffer.from("bbfac3dc", "hex");
const around = (before, after) => Buffer.concat([Buffer.from(before), SECRET_IN_GBK, Buffer.from(after)]);

test("a file of settings that is not UTF-8 is refused, and nothing is signed", async (world) => {
  const repo = await world.database();
  const inputs = world.place().write({
    "policy.json": around('{"hidden":["/', '/"]}'),
    "wide.json": Buffer.from('\ufeff{"hidden":[]}', "utf16le"),
    "summary.txt": around("About ", "\n"),
  });
  const before = repo.git("rev-parse", "refs/awbs/ledger");
  for (const [call, cause] of [
    [() => repo.db.setPolicy({ from: inputs.path("policy.json") }), /policy.json is not UTF-8\./],
    [() => repo.db.setPolicy({ from: inputs.path("wide.json") }), /byte order mark of UTF-16/],
    [() => repo.db.setSummary({ path: "src", file: inputs.path("summary.txt") }), /is not UTF-8/],
  ])
    assert.match((await refusal("E_USAGE", call())).message, cause);
  assert.equal(repo.git("rev-parse", "refs/awbs/ledger"), before);
});

test("an error about a JSON file gives the cause and the position, and quotes nothing", async (world) => {
  const repo = await world.database();
  for (const [text, problem] of [
    ['{\r\n  "hidden": ["a",]\r\n}', "line 2, column 18: a value is missing"],
    ['\ufeff{\n// why\n"hidden": []}', "line 2, column 1: a comment"],
    ['{"hidden": [secret]}', "line 1, column 13: text that is no JSON value"],
    ['{"hidden": []', "line 1, column 14: a closing } is missing"],
    ["[".repeat(200_000), "it is not JSON"],
  ]) {
    const from = world.place().write({ "policy.json": text }).path("policy.json");
    const { message } = repo.json("policy", "set", "--from", from).error;
    assert.ok(message.includes(problem) && !message.includes("secret"), message);
  }
});

test("a diff shows bytes that are not UTF-8 as escapes", async (world) => {
  const repo = await world.database();
  const place = (await repo.view({ write: ["src"] })).write({ "src/a.txt": around("中文\n", "\n") });
  const { diff } = await repo.db.diffWorkspace({ workspace: place.dir });
  assert.ok(diff.includes("+中文\n+\\xbb\\xfa\\xc3\\xdc\n"), diff);
});
