import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { DESCRIPTORS } from "../../../dist/database/descriptors.js";
import { isServedInSandbox } from "../../../dist/features/job/view-calls.js";
import { optionsSchemas } from "../../../dist/format/generated/options.js";
import { copySteadily } from "../../../dist/workspace/steady-copy.js";
import { connect } from "../../support/mcp.js";
import { asOrdinaryUser, runWell, sandboxTest } from "../../support/running.js";
import { assertCommandOutput } from "../../support/schemas.js";
import { test } from "../../support/suite.js";
import { SAMPLE } from "../../support/world.js";

const SCOPE = { read: ["docs"], write: ["src"] };

for (const files of ["copy", "mount"]) {
  sandboxTest(`in a ${files} view, status gives the contract, the task and the changes`, async (world) => {
    const repo = await world.database();
    const { taskId } = await repo.db.openTask({ goal: "Follow the guide" });
    await repo.db.citeTask({ taskId, paths: ["docs/guide.md", "lib/c.txt"] });
    const script = "echo new > src/a.txt; cd docs; git awbs status --json; git awbs status";
    const { output, viewId } = await runWell(repo, script, { ...SCOPE, task: taskId, step: "first", files });
    const status = JSON.parse(output.split("\n")[0]);
    assertCommandOutput(["status"], status);
    assert.deepEqual([status.view.viewId, status.view.workspace], [viewId, repo.dir]);
    assert.deepEqual([status.view.scope.write, status.changes[0].path], [["src"], "src/a.txt"]);
    assert.match(output, /step "first"\n {2}Follow the guide\n {2}cites docs\/guide.md\n/);
    assert.ok(!output.includes("lib/c.txt") && !output.includes(world.home), output);
  });

  sandboxTest(`in a ${files} view, an ordinary user's agent works through the MCP server`, async (world) => {
    const repo = await world.database({ ...SAMPLE, "src/old/deep/d.txt": "d\n", "src/gone/g.txt": "g\n" });
    const { uid, gid } = asOrdinaryUser(world);
    const asUser = uid ? ["setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups"] : [];
    const run = ["git-awbs", "run", "--read=docs", "--write=src", `--files=${files}`, "--apply", "--"];
    const agent = await connect(repo, [
      ...asUser,
      ...run,
      "env",
      "-i",
      "/run/awbs/bin/git-awbs",
      "mcp",
      "--auto",
    ]);
    assert.deepEqual((await agent.call("status")).contract.scope.read, ["docs"]);
    assert.equal((await agent.call("read", { path: repo.path("docs/guide.md") })).text, "guide\n");
    await agent.call("edit", { path: "src/a.txt", oldText: "a", newText: "the guide" });
    const { matches } = await agent.call("search", { query: "guide" });
    assert.deepEqual(matches.map(({ path }) => path).sort(), ["docs/guide.md", "src/a.txt"]);
    await agent.call("move", { path: "src/old", to: "src/new" });
    await agent.call("delete", { path: "src/gone", recursive: true });
    await agent.refusal("E_SCOPE_VIOLATION", "write", { path: "docs/new.md", content: "" });
    await agent.refusal("E_NOT_FOUND", "read", { path: "lib/c.txt" });
    assert.match((await agent.call("diff")).diff, /^\+the guide$/m);
    assert.equal((await agent.call("submit", { message: "Cite the guide" })).status, "valid");
    await agent.end();
    const asOwner = (...args) => repo.run("git", args, { uid, gid }).stdout;
    assert.deepEqual(repo.at("src").files(), {
      "a.txt": "the guide\n",
      "b.txt": "b\n",
      "new/deep/d.txt": "d\n",
    });
    assert.equal(asOwner("log", "-1", "--format=%s"), "Cite the guide\n");
  });
}

sandboxTest("the socket serves one view, and nothing of the controller's", async (world) => {
  const repo = await world.database();
  const other = (await repo.view({ write: ["lib"] })).write({ "lib/c.txt": "secret\n" });
  const { changesetId } = await repo.db.collect({ workspace: other.dir });
  const refused = {
    [`apply ${changesetId}`]: "E_UNAUTHORIZED",
    "view create --read .": "E_UNAUTHORIZED",
    [`ledger verify --checkpoint ${world.env.HOME}/.gitconfig`]: "E_UNAUTHORIZED",
    "agents install claude": "E_UNAUTHORIZED",
    [`changeset collect --workspace ${other.dir}`]: "E_WORKSPACE",
    [`changeset inspect ${changesetId}`]: "E_NOT_FOUND",
    [`view inspect ${other.view.viewId}`]: "E_NOT_FOUND",
  };
  const script = Object.keys(refused).map((words) => `git awbs ${words} --json || :`);
  const { output } = await runWell(repo, script.join("\n"), SCOPE);
  assert.deepEqual(output.match(/E_\w+/g), Object.values(refused));
});

sandboxTest("where no socket may be opened, calls go through the pipe", async (world) => {
  // With such a bus on this machine's network, the sandbox lets no Unix socket be made.
  world.env.DBUS_SESSION_BUS_ADDRESS = `unix:abstract=${randomUUID()}`;
  const script = `printf 'junk\\n{"id":"${randomUUID()}"\\n' >> /run/awbs/view/calls; echo new > src/a.txt; git awbs status`;
  const { output } = await runWell(await world.database(), script, { ...SCOPE, hostNetwork: true });
  assert.match(output, /Changes:\n.*src\/a.txt/);
});

test("a file that the scan met behind a link is not read", (world) => {
  const place = world.place().write({
    "private/key": "secret\n",
    "workspace/swapped": { link: "../private" },
    "workspace/own/tool": { executable: "own\n" },
    "workspace/own/.gitattributes": "* text\n",
  });
  const suspects = new Map(["swapped/key", "own/tool", "own/vanished"].map((path) => [path, {}]));
  const found = { suspects, violations: [{ path: "swapped/key" }], passedOver: [{ path: "own" }] };
  const scan = copySteadily(place.path("workspace"), found, place.path("copy"));
  assert.deepEqual(
    [[...scan.suspects.keys()], scan.violations, scan.passedOver],
    [["own/tool"], [], found.passedOver],
  );
  assert.deepEqual(place.at("copy").files(), {
    "own/.gitattributes": "* text\n",
    "own/tool": { executable: "own\n" },
  });
});

test("no method that the sandbox may call has an option that names a file of this machine", () => {
  const served = Object.entries(DESCRIPTORS).filter(([, descriptor]) => isServedInSandbox(descriptor));
  const offending = served.flatMap(([name, { options }]) =>
    Object.keys(optionsSchemas[options].properties)
      .filter((option) => /^(out|file|from|checkpoint|socket|provide|profile|allow.*)$/.test(option))
      .map((option) => `${name}.${option}`),
  );
  assert.deepEqual([served.length > 10, offending], [true, []]);
});
