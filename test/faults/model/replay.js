import assert from "node:assert/strict";
import { START, withEdits } from "./files.js";

const differing = (left, right) =>
  Object.keys({ ...left, ...right }).filter((path) => left[path] !== right[path]);

const only = (files, paths) => Object.fromEntries(paths.map((path) => [path, files[path] ?? null]));

function landed(onto, base, { isolation, scope, label }, edits) {
  const touched = differing(base, withEdits(base, edits));
  const isGuarded = (path) =>
    touched.includes(path) || (isolation === "scope" && scope.write.some((each) => path.startsWith(each)));
  assert.deepEqual(differing(base, onto).filter(isGuarded), [], `${label} landed over a conflict`);
  const outside = touched.filter((path) => !scope.write.some((each) => path.startsWith(each)));
  assert.deepEqual(outside, [], `${label} landed outside its scope`);
  assert.ok(!Object.values(edits).includes("BAD\n"), `${label} landed though it fails the check`);
  return withEdits(onto, only(edits, touched));
}

/**
 * Replays the ledger on plain objects, with none of the entries' own changes. `edits` has the workers' edits by label,
 * and `published` the files of each of the host's commits. Returns the files of each commit, the tip of each branch,
 * and the labels that landed.
 */
export function replay(entries, edits, published) {
  let files = START;
  const [filesAt, open, landings, tips, labels] = [new Map(), new Map(), new Map(), new Map(), []];
  for (const { operation, trustedCommit } of entries) {
    const before = files;
    const { type, contract, viewId, branch } = operation;
    if (contract?.predecessor) assert.ok(open.delete(contract.predecessor));
    if (contract) open.set(contract.viewId, contract);
    if (type === "apply") {
      const view = open.get(viewId);
      const onto = branch ? filesAt.get(branch.parent) : files;
      const result = landed(onto, filesAt.get(view.baseCommit), view, edits[view.label]);
      assert.equal(branch?.name, view.branch);
      labels.push(view.label);
      if (branch) {
        assert.equal(branch.parent, tips.get(branch.name) ?? branch.parent, "a landing was left behind");
        tips.set(branch.name, branch.commit);
        filesAt.set(branch.commit, result);
      } else files = result;
    }
    if (type === "apply" || type === "view-revoke") assert.ok(open.delete(viewId));
    if (type === "revert") {
      const [from, to] = landings.get(operation.reverted);
      for (const path of differing(from, to)) assert.ok([from[path], to[path]].includes(files[path]), path);
      files = withEdits(files, only(from, differing(from, to)));
    }
    if (type === "upstream") files = published.get(operation.commit);
    if (operation.changesetId) landings.set(operation.changesetId, [before, files]);
    filesAt.set(trustedCommit, files);
  }
  return { filesAt, tips: tips.set("main", entries.at(-1).trustedCommit), labels };
}
