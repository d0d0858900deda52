// From the options of `view create` to the terms of a contract.
import { parseDuration } from "../../base/duration.js";
import { AwbsError } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import { repositoryPath, scopeRulesFor } from "../../context/user-paths.js";
import { repositoryPattern } from "../../context/user-patterns.js";
import type { Contract, ErrorReport, ViewCreateOptions, ViewCreateRequest } from "../../format/types.js";
import { viewTermsOf } from "../../format/view-terms.js";
import * as hints from "../../hints/index.js";
import type { Snapshot } from "../../ledger/ledger.js";
import type { LedgerState } from "../../ledger/state.js";
import { resolveTaskId } from "../../ledger/tasks.js";
import { successorScope } from "../../ledger/views.js";
import { Scope, toContractPath } from "../../scope/scope.js";
import { planAdditions, type Additions } from "../../workspace/additions.js";
import type { AgentTerms } from "../agent-setup/workspace-files.js";
import { contentsOf, type ViewContents } from "./contents.js";
import { refuseNearMisses } from "./near-misses.js";
import { presetOf, setupOf, type Setup } from "./presets.js";
import { selectByQuery } from "./query-selection.js";

export type MakeViewOptions = ViewCreateOptions &
  AgentTerms & {
    /** The view whose scope and terms to take if nothing is selected. */
    model?: Contract | undefined;
  };

export async function viewTerms(
  context: Context,
  snapshot: Snapshot,
  baseCommit: string,
  options: MakeViewOptions,
): Promise<{
  terms: Omit<ViewCreateRequest, "viewId" | "baseCommit">;
  additions: Additions;
  contents: ViewContents;
  setup: Setup | undefined;
  warnings: ErrorReport[];
}> {
  const { repo } = context;
  const { state } = snapshot;
  const [policy, tree] = await Promise.all([state.file("policy"), repo.objects.treeOf(baseCommit)]);
  const preset = presetOf(policy, options);
  const atTop = { ...context, prefix: "" };
  const paths = (name: "read" | "write" | "provide"): string[] => [
    ...(preset[name] ?? []).map((path) => repositoryPath(atTop, path)),
    ...(options[name] ?? []).map((path) => repositoryPath(context, path)),
  ];
  const patterns = (name: "readGlob" | "writeGlob" | "hide"): string[] => [
    ...(preset[name] ?? []),
    ...(options[name] ?? []).map((pattern) => repositoryPattern(context, pattern)),
  ];
  const typed = {
    write: paths("write").map(toContractPath),
    readGlob: patterns("readGlob"),
    writeGlob: patterns("writeGlob"),
    hide: patterns("hide"),
  };
  for (const list of [typed.hide, typed.readGlob]) await refuseNearMisses(repo.objects, tree, list);
  const readLinked = options.readLinked?.map((path) => toContractPath(repositoryPath(context, path)));
  const found = await selectByQuery(atTop, snapshot, { ...options, ...typed, readLinked });
  // Reading wins over writing, but a preset's `--read .` must not undo the caller's `--write .`.
  const own = (name: "read" | "write"): Set<string> =>
    new Set(options[name]?.map((path) => repositoryPath(context, path)));
  const [ownRead, ownWrite] = [own("read"), own("write")];
  const staysReadOnly = (path: string): boolean => ownRead.has(path) || !ownWrite.has(path);
  const selection = {
    ...typed,
    read: [...paths("read").filter(staysReadOnly), ...found.read].map(toContractPath),
    write: [...typed.write, ...found.write.map(toContractPath)],
  };
  const { read, write, readGlob, writeGlob, hide } = selection;
  // The default preset gives way to the scope of the changeset that the view starts from.
  const asked =
    options.preset === undefined
      ? [options.read, options.write, options.readGlob, options.writeGlob, found.read, found.write]
      : [read, write, readGlob, writeGlob];
  const model = asked.every((list) => !list?.length) && options.model;
  const selected = model
    ? { ...successorScope(model, policy.hidden), hide: [...model.scope.hide, ...hide] }
    : await scopeRulesFor(atTop, tree, policy, selection);
  const { scope, files } =
    options.agent || options.clients?.length
      ? await (await import("../agent-setup/workspace-files.js")).planForAgents(repo, tree, selected, options)
      : { scope: selected, files: [] };
  const additions = await planAdditions(repo, tree, new Scope(scope), paths("provide"));
  for (const [path, content] of files) additions.written.set(path, content);
  const inherited = model || {};
  const defaults = options.preset === undefined ? [preset, inherited] : [inherited, preset];
  const ttl = options.ttl ?? preset.ttl;
  return {
    terms: {
      scope,
      ...viewTermsOf(...defaults, options),
      label: options.label,
      ttlMs: ttl === undefined ? undefined : parseDuration(ttl),
      task: await taskOf(state, options),
    },
    warnings: found.warnings,
    additions,
    contents: await contentsOf(repo, baseCommit, additions, options, preset),
    setup: setupOf(context, preset, options),
  };
}

async function taskOf(
  state: LedgerState,
  { task, step }: ViewCreateOptions,
): Promise<ViewCreateRequest["task"]> {
  if (task !== undefined) return { taskId: await resolveTaskId(state, task), step };
  if (step === undefined) return undefined;
  throw new AwbsError("E_USAGE", "--step names a step of a task.", hints.giveTask());
}
