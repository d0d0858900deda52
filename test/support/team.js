// A host whose main moves by merges, a colleague who uses plain Git, and a clone that follows the host.
import { SAMPLE } from "./world.js";

export function cloned(world, url) {
  const clone = world.place(world.freshPath("clone"));
  world.place().git("clone", "--quiet", url, clone.dir);
  return clone;
}

export async function team(world, initOptions = { follow: "origin/main" }, files = SAMPLE) {
  const host = world.place(world.freshPath("host"));
  world.place().git("clone", "--quiet", "--bare", world.repository(files).dir, host.dir);
  const colleague = cloned(world, host.dir);
  /** Moves the host's main by a commit of the colleague's, and returns that commit. */
  colleague.publish = (changes, message) => {
    const commit = colleague.commit(changes, message);
    colleague.git("push", "--quiet", "origin", "main");
    return commit;
  };
  return { host, colleague, repo: await world.initialise(cloned(world, host.dir), { initOptions }) };
}

/** Lands `files` through a view that may write everything, made with `terms`. */
export async function landWith(repo, terms, files, options = {}) {
  const workspace = (await repo.view({ write: ["."], isolation: "file", ...terms })).write(files);
  return repo.db.apply({ workspace: workspace.dir, ...options });
}
