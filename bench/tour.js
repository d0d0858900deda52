// A day's work that uses every command that ends by itself, apart from those that set a database up.
import { randomUUID } from "node:crypto";

/**
 * `call(command, method, options, note)` makes one call through some interface, and `agent(workspace)` tries an
 * agent's tools if that interface has them. Both are timed; the rest is not.
 */
export async function tour(bench, repo, input, { call, agent }) {
  const { world } = bench;
  const { read, write, edited, outlined } = input;
  const workspace = world.freshPath("ws");
  await call("status", "status");
  const { taskId } = await call("task open", "openTask", { goal: "Mend the build" });
  await call("task cite", "citeTask", { taskId, paths: [edited] });
  await call("view create", "createView", { out: workspace, read, write, task: taskId });

  bench.edit(workspace, input);
  await agent?.(workspace);
  await call("view list", "listViews");
  const { changesetId } = await call("changeset collect", "collect", { workspace });
  await call("changeset list", "listChangesets");
  await call("changeset inspect", "inspectChangeset", { changesetId });
  await call("changeset diff", "diffChangeset", { changesetId });
  await call("changeset comment", "commentOnChangeset", {
    changesetId,
    message: "Why?",
    path: edited,
    line: 1,
  });
  const file = world.freshPath("exported");
  await call("changeset export", "exportChangeset", { changesetId, out: file });
  await call("changeset import", "importChangeset", { file });
  await call("apply", "apply", { changesetId });
  await call("index query", "query", { terms: [write[0]] }, "after an apply");
  await call("revert", "revert", { changesetId });

  await call("view refresh", "refreshView", { workspace });
  await call("view request", "requestScope", { workspace, write: ["granted"], reason: "For a new module" });
  const { viewId } = await call("view grant", "grantView", { workspace, write: ["granted"] });
  await call("view inspect", "inspectView", { viewId });
  bench.edit(workspace, { edited });
  const refused = await repo.db.collect({ workspace });
  await call("changeset reject", "rejectChangeset", { changesetId: refused.changesetId });
  await call("view revoke", "revokeView", { viewId });
  await call("view remove", "removeView", { viewId });
  await call("view prune", "pruneViews");
  const command = ["sh", "-c", `echo '# ran' >> "$0"`, edited];
  await call("run", "run", { read, write, apply: true, command }, "with `--apply`");
  await checkedRuns(call, { read, write, command });
  await call("restore", "restore", { path: edited, to: "HEAD~1" });

  bench.edit(repo.dir, { edited });
  await call("commit", "commit", { all: true, message: "Edit" });
  repo.git("switch", "--quiet", "-c", randomUUID());
  bench.edit(repo.dir, { edited });
  repo.git("commit", "--quiet", "-am", "Edit");
  const revision = repo.git("rev-parse", "HEAD");
  repo.git("switch", "--quiet", "main");
  await call("adopt", "adopt", { revision });
  await call("db checkout", "checkout");

  await call("summary set", "setSummary", { path: edited, text: `Edited as ${taskId}` });
  await call("summary get", "getSummary", { path: edited });
  await call("summary list", "listSummaries");
  await call("index query", "query", { grep: "# ran" }, "with `--grep`");
  await call("index find", "find", { text: `Mend the build of ${edited}` });
  if (outlined) await call("index outline", "outline", { path: outlined });
  if (outlined) await call("index links", "links", { path: outlined });
  await call("show", "show", { path: edited });
  await call("index rebuild", "rebuildIndex");
  await call("task list", "listTasks");
  await call("task show", "showTask", { taskId });
  await call("task close", "closeTask", { taskId });
  await call("policy set", "setPolicy", { hidden: [randomUUID()] });
  await call("policy show", "showPolicy");
  await call("log", "log");
  await call("log", "log", { path: edited }, "of a path");

  await call("ledger inspect", "inspectLedger");
  await call("ledger verify", "verifyLedger");
  await call("ledger verify", "verifyLedger", { deep: true }, "with `--deep`");
  await call("ledger checkpoint", "checkpointLedger", { out: world.freshPath("checkpoint") });
  await call("db audit", "audit");
  await call("doctor", "doctor");
  await call("authority verify", "verifyAuthority");
  await call("authority repair-mirrors", "repairMirrors");
  await call("authority key list", "listKeys");
  await call("authority key rotate", "rotateKey");
  await call("hooks status", "hooksStatus");
  await call("hooks uninstall", "uninstallHooks");
  await call("hooks install", "installHooks");
}

/** A run that is resumed, and whose work lands through a check. */
async function checkedRuns(call, { read, write, command }) {
  await call("check add", "addCheck", { name: "nothing", command: ["true"] });
  await call("check list", "listChecks");
  const { viewId } = await call("run", "run", { read, write, keep: true, command }, "with `--keep`");
  await call("run-log", "runLog", { run: viewId });
  const { changesetId } = await call("run", "run", { resume: viewId, command }, "with `--resume`");
  await call("check run", "runChecks", { changesetId });
  await call("apply", "apply", { changesetId }, "that has passed its check");
  await call("check remove", "removeCheck", { name: "nothing" });
}

/** Each of an agent's MCP tools, through `call(tool, options)`. */
export async function agentTour({ edited, outlined, write }, call) {
  const [path, to] = [`${edited}.new`, `${edited}.moved`];
  await call("status");
  await call("tree");
  await call("search", { query: write[0], in: "index" }, "in the index");
  await call("search", { query: "# edited" }, "in the files");
  await call("read", { path: edited });
  await call("find", { text: `Mend the build of ${edited}` });
  if (outlined) await call("outline", { path: outlined });
  if (outlined) await call("links", { path: outlined });
  await call("write", { path, content: "old\n" });
  await call("edit", { path, oldText: "old", newText: "new" });
  await call("move", { path, to });
  await call("delete", { path: to });
  await call("diff");
  await call("submit", { message: "Edit" });
}
