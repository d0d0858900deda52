// Runs a command in the sandbox on any commit. The ledger gets no view, and what the command writes is thrown away.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Context } from "../../context/context.js";
import type { ErrorReport, WorkspaceRecord } from "../../format/types.js";
import type { Attachment, Ended } from "../../sandbox/launch.js";
import { directoryIdentity, makeDirectory } from "../../system/files.js";
import { manifestOf, type Filling } from "../view/create.js";
import { viewTerms } from "../view/terms.js";
import { planJob } from "./execute.js";
import { chooseMount, fillWorkspace } from "./files.js";
import type { Job, JobOptions } from "./job.js";
import { viewOptionsOf } from "./options.js";
import { newLog } from "./saved-run.js";
import { withStage } from "./stage.js";

export interface CommitJob {
  kind: "setup" | "check";
  /** It must be in the object store. */
  commit: string;
  /** As for `run`, with paths from the top. The policy's hidden files are left out, and a preset brings its setup. */
  options: JobOptions;
  attachment?: Attachment;
  /** Called when the workspace is filled. A mounted one is only the overlay's upper directory, with `.git` in it. */
  before?(job: Job): Promise<void>;
  /** Called when the command has ended, before the workspace goes. */
  after?(job: Job, ended: Ended): Promise<void>;
}

export interface CommitJobResult extends Ended {
  /** The file that holds the output. */
  log: string;
  warnings: ErrorReport[];
}

export function runOnCommit(caller: Context, request: CommitJob): Promise<CommitJobResult> {
  const { kind, commit: baseCommit, options, attachment = {} } = request;
  const context = { ...caller, prefix: "" };
  return withStage(context, async (stage) => {
    const snapshot = await context.ledger.read();
    const { terms, additions, contents } = await viewTerms(
      context,
      snapshot,
      baseCommit,
      viewOptionsOf(options),
    );
    const [viewId, path] = [randomUUID(), join(stage.directory, "workspace")];
    makeDirectory(path);
    const manifest = manifestOf(context, {
      viewId,
      chainId: snapshot.head.chainId,
      baseCommit,
      scope: terms.scope,
    });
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
    await fillWorkspace(context, filling, stage);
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
    const ended = await execute(log, attachment);
    await request.after?.(job, ended);
    return { ...ended, log };
  });
}
