// The model's idea of a tree: a plain object of paths. One file has a line for each worker, which merges cleanly, and
// the model keeps each of those lines under a path of its own.
export const WORKERS = 4;
export const LIST = "shared/list";
export const IN_LFS = "c/3";
export const LOCK = "package-lock.json";

export const lineOf = (worker) => `${LIST}#${worker}`;

export const START = {
  ".gitattributes": `${IN_LFS} filter=lfs -text\n`,
  ".gitignore": "deps/\n",
  [LOCK]: "start\n",
  notes: "start\n",
  "a/0": "start\n",
  "b/1": "start\n",
  "c/2": "start\n",
  ...Object.fromEntries(
    Array.from({ length: WORKERS }, (_, worker) => [lineOf(worker), `${worker}: start\n`]),
  ),
};

/** The files as they are on disk. */
export function rendered(files) {
  const lines = Array.from({ length: WORKERS }, (_, worker) => files[lineOf(worker)]);
  const others = Object.entries(files).filter(([path]) => !path.startsWith(LIST));
  return { ...Object.fromEntries(others), [LIST]: lines.join("\n\n\n") };
}

export const withEdits = (files, edits) =>
  Object.fromEntries(Object.entries({ ...files, ...edits }).filter(([, content]) => content !== null));
