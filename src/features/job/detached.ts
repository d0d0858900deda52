// Runs a command in a workspace that the ledger and the registry know nothing of. It lasts as long as its stage.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Context } from "../../context/context.js";
import { manifestOf } from "../../context/manifest.js";
import type { ScopeRules, WorkspaceRecord } from "../../format/types.js";
import type { Attachment } from "../../sandbox/launch.js";
import { directoryIdentity, makeDirectory } from "../../system/files.js";
import type { Additions } from "../../workspace/additions.js";
import type { Job } from "../job-plan/job.js";
import { newLog } from "../run-record/saved-run.js";
import { contentsOf } from "../view/contents.js";
import { type Filling } from "../view/create.js";
import { planJob, type Execute } from "./execute.js";
import { chooseMount, fillWorkspace } from "./files.js";

export interface DetachedJob extends Pick<Job, "options" | "stage"> {
  kind: "setup" | "check";
  /** It must be in the object store. */
  commit: string;
  scope: ScopeRules;
  additions: Additions;
  attachment?: Attachment | undefined;
  /** Called when the workspace is filled. A mounted one is only the overlay's upper directory, with `.git` in it. */
  before?: ((job: Job) => Promise<void>) | undefined;
}

export type DetachedResult = Awaited<ReturnType<Execute>> & { job: Job; log: string };

export async function runDetached(context: Context, request: DetachedJob): Promise<DetachedResult> {
  const { kind, commit: baseCommit, scope, additions, options, stage, attachment = {} } = request;
  const [viewId, path] = [randomUUID(), join(stage.directory, "workspace")];
  makeDirectory(path);
  const { chainId } = (await context.ledger.read()).head;
  const manifest = manifestOf(context, { viewId, chainId, baseCommit, scope });
  const contents = await contentsOf(context.repo, baseCommit, additions, {});
  const record: WorkspaceRecord = {
    formatVersion: 1,
    viewId,
    path,
    identity: directoryIdentity(path)!,
    ...contents.record,
  };
  const filling: Filling = { record, manifest, additions };
  if (await chooseMount(context, options, filling, stage)) record.mounted = true;
  stage.defer(() => context.registry.forgetBaseline(viewId));
  // A check may write the whole tree and runs often, so a copy that lets it rename directories would cost too much.
  await fillWorkspace(context, filling, stage, { ...options, copiesWriteScope: kind !== "check" });
  const job: Job = {
    kind,
    options,
    record,
    manifest,
    prefix: "",
    home: join(stage.directory, "home"),
    stage,
  };
  await request.before?.(job);
  const execute = await planJob(context, job);
  const log = newLog(context, viewId, options.command);
  return { ...(await execute(log, attachment)), job, log };
}
