// Runs a command in the sandbox on any commit. The ledger gets no view, and what the command writes is thrown away.
import { AwbsError, catching } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import { scopeRulesFor } from "../../context/user-paths.js";
import type { RunRecord } from "../../format/types.js";
import { fromContractPath, Scope } from "../../scope/scope.js";
import { planAdditions } from "../../workspace/additions.js";
import { runDetached, type DetachedJob } from "../job/detached.js";
import { giveDownloads } from "../job/downloads.js";
import { stageLease } from "../job/files.js";
import type { Job } from "../job-plan/job.js";
import { withStage } from "../job-plan/stage.js";
import { presetOf, setupOf } from "../view/presets.js";
import { addLayer, setupLayer } from "./layer.js";

type CommitJob = Pick<DetachedJob, "kind" | "commit" | "options" | "attachment" | "before">;

/**
 * The command may write the whole tree, less what the policy and the preset hide. Of the preset it also gets the
 * setup and the provided paths, and nothing else. If the setup fails, the result is that of the setup.
 */
export function runOnCommit(caller: Context, request: CommitJob): Promise<{ run: RunRecord; log: string }> {
  const { commit, options } = request;
  const context = { ...caller, prefix: "" };
  const { repo, ledger } = context;
  return withStage(context, async (stage) => {
    const policy = await (await ledger.read()).state.file("policy");
    const preset = presetOf(policy, options);
    const tree = await repo.objects.treeOf(commit);
    const scope = await scopeRulesFor(context, tree, policy, { write: ["."], hide: preset.hide ?? [] });
    const additions = await planAdditions(
      repo,
      tree,
      new Scope(scope),
      (preset.provide ?? []).map(fromContractPath),
    );
    const setup = setupOf(context, preset, {});
    // On the trusted commit the setup runs as it does for any view, with the network that it needs to download.
    const trustedOptions = { ...options, noNetwork: false };
    const layer =
      setup &&
      (await catching(
        setupLayer(context, stageLease(context, stage), {
          setup,
          commit,
          scope,
          unlanded: tree,
          options,
          trustedOptions,
          signal: request.attachment?.signal,
        }),
        "E_SETUP_FAILED",
      ));
    if (layer instanceof AwbsError) return layer.details as { run: RunRecord; log: string };
    if (layer) addLayer(additions, layer, { atOwnPath: process.platform === "linux" });
    const before = async (job: Job): Promise<void> => {
      if (layer) await giveDownloads(layer.directory, job.home, job.record);
      await request.before?.(job);
    };
    return runDetached(context, { ...request, scope, additions, stage, before });
  });
}
