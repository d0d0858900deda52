// What `git commit` would commit in the user's work tree, after the user's own hooks have had their say.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { decodeText } from "../base/encoding.js";
import { AwbsError } from "../base/errors.js";
import { splitNul } from "../base/paths.js";
import { listSome, printableLines, tidyMessage } from "../base/text.js";
import { storeObjects } from "../git/pack.js";
import type { Repository } from "../git/repository.js";
import { Git } from "../git/run.js";
import { diffTrees, editTree } from "../git/tree-walk.js";
import { commandUnderWay, gitIn, type WorkTree } from "../git/worktrees.js";
import * as hints from "../hints/index.js";
import { ifPresent, makeDirectory, replaceFile } from "../system/files.js";
import { editIndex, holdIndex } from "./index-lock.js";

interface Staged {
  /** The commit that HEAD named when the index was read. */
  base: string;
  tree: string;
  message: string;
  hookOutput: string;
}

interface Terms {
  message: string;
  all?: boolean | undefined;
  noVerify?: boolean | undefined;
  dryRun?: boolean | undefined;
}

export async function readStaged(repo: Repository, workTree: WorkTree, terms: Terms): Promise<Staged> {
  await requireNothingUnderWay(repo, workTree);
  const git = gitIn(repo, workTree);
  return repo.withScratch(async (scratch) => {
    // Git works on a copy, so that neither a refusal nor a crash changes or locks the real index.
    const [index, copy] = [join(workTree.gitDir, "index"), join(scratch, "index")];
    const onCopy = { env: { GIT_INDEX_FILE: copy } };
    // A landing moves the files, the index and HEAD one after another, so they are read while none can.
    const takeCopy = (): Promise<string> =>
      repo.writeLock.hold(async () => {
        ifPresent(() => cpSync(index, copy, { preserveTimestamps: true }));
        if (terms.all) await git.run(["add", "--update"], onCopy);
        return repo.resolveCommit("HEAD");
      });
    makeDirectory(scratch);
    const base = await takeCopy();
    const tree = await git.text(["write-tree"], onCopy).catch(async (error: unknown) => {
      await requireResolved(git);
      throw error;
    });
    const staged = { base, tree, message: terms.message, hookOutput: "" };
    if (terms.dryRun) return staged;
    if (!terms.noVerify && tree !== (await repo.objects.treeOf(base))) {
      const hooksIndex = terms.all ? copy : index;
      staged.hookOutput += await runHook(repo, workTree, hooksIndex, "pre-commit");
      if (!terms.all) staged.base = await takeCopy();
      staged.tree = await git.text(["write-tree"], onCopy);
      const messageFile = join(workTree.gitDir, "COMMIT_EDITMSG");
      replaceFile(messageFile, `${terms.message}\n`);
      staged.hookOutput += await runHook(repo, workTree, hooksIndex, "commit-msg", messageFile);
      staged.message = tidyMessage(
        decodeText(readFileSync(messageFile), "The message that the commit-msg hook left", {
          hint: "Make the hook write UTF-8, or skip it with --no-verify.",
        }),
      );
    }
    if (terms.all) await stageForReal(repo, workTree, staged);
    return staged;
  });
}

/** Agents may have landed while the hooks ran, so the user's changes go on top of what HEAD is now. */
function stageForReal(repo: Repository, workTree: WorkTree, { base, tree }: Staged): Promise<void> {
  return repo.writeLock.hold(async (session) => {
    const batch = repo.objects.batch();
    const head = await repo.resolveCommit("HEAD");
    const [before, now] = await Promise.all([batch.treeOf(base), batch.treeOf(head)]);
    const staged = now === before ? tree : await editTree(batch, now, await diffTrees(batch, before, tree));
    await storeObjects(repo, batch);
    await holdIndex(repo, session, workTree, () =>
      editIndex(workTree, (editable) => gitIn(repo, editable).run(["read-tree", "--reset", staged])),
    );
  });
}

async function requireResolved(git: Git): Promise<void> {
  const { stdout } = await git.run(["diff-files", "--name-only", "--diff-filter=U", "-z"]);
  const paths = [...new Set(splitNul(stdout))];
  if (paths.length === 0) return;
  throw new AwbsError(
    "E_CONFLICT",
    `These files have conflicts that are not resolved: ${listSome(paths)}.`,
    "Edit them, stage them with `git add`, and run the command again.",
    { paths },
  );
}

async function requireNothingUnderWay(repo: Repository, workTree: WorkTree): Promise<void> {
  const command = await commandUnderWay(repo, workTree);
  if (!command) return;
  throw new AwbsError("E_CHECKOUT_BLOCKED", `A ${command} is under way.`, hints.quitOrAbort(command));
}

/** Hooks are the user's own programs: they get the user's environment, not the one that we give Git. */
async function runHook(
  repo: Repository,
  { path, gitDir }: WorkTree,
  index: string,
  name: string,
  ...args: string[]
): Promise<string> {
  const { LC_ALL, GIT_GRAFT_FILE, GIT_NO_REPLACE_OBJECTS, GIT_OPTIONAL_LOCKS } = repo.env;
  const git = new Git(path, repo.env, {
    LC_ALL,
    GIT_GRAFT_FILE,
    GIT_NO_REPLACE_OBJECTS,
    GIT_OPTIONAL_LOCKS,
    GIT_LITERAL_PATHSPECS: undefined,
    ...(gitDir !== join(path, ".git") && { GIT_DIR: gitDir, GIT_WORK_TREE: path }),
    GIT_INDEX_FILE: index,
    GIT_EDITOR: ":",
    AWBS_COMMITTING: "1",
  });
  repo.onProgress({ task: `Running the ${name} hook` });
  const { status, stderr } = await git.run(["hook", "run", "--ignore-missing", name, "--", ...args], {
    plain: true,
    allow: "any",
  });
  const output = printableLines(stripVTControlCharacters(stderr));
  if (status === 0) return output;
  throw new AwbsError(
    "E_HOOK_REJECTED",
    `The ${name} hook refused the commit.\n${output}`.trimEnd(),
    "Mend what it names and run the command again, or skip the hooks with --no-verify.",
  );
}
