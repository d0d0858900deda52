import assert from "node:assert/strict";
import { connect } from "../support/mcp.js";
import { test } from "../support/suite.js";

test("a client that speaks only the revision 2026-07-28 is served", async (world) => {
  const repo = await world.database();
  const options = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
  const host = await connect(repo, ["git-awbs", "mcp", "--controller"], options);
  assert.equal((await host.call("status")).chainId, repo.chainId);
  await host.refusal("E_USAGE", "view_inspect", { unknown: 1 });
});

test("a request past the limit stops the server", async (world) => {
  const input = Buffer.alloc(65 * 1024 ** 2, "x");
  const child = (await world.database()).start("git-awbs", ["mcp", "--controller"]);
  child.stdin.on("error", () => undefined).write(input);
  assert.match((await child.ended).stderr, /E_LIMIT/);
});
