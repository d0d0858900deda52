// Bubblewrap reads the whole table of mounts after each one that it makes, so a thousand take seconds. Where the view has a
// namespace of its own, one `mount` makes them there instead.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeDirectory } from "../system/files.js";
import type { ViewMount } from "./confinement.js";

const FEW_PATHS = 50;
const [LOCKED, TABLE] = ["locked", "locks"];

const field = (path: string): string =>
  path.replace(
    /[ \t\n\r\v\f\\]/g,
    (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );

/** The same view, with only its first few read-only paths left to bubblewrap. */
export function withLocksAtOnce(view: ViewMount, stage: string): ViewMount {
  if (view.outer.length === 0 || view.readOnly.length <= FEW_PATHS) return view;
  // The view is mounted a second time, because a grant and the provided paths need it writable.
  makeDirectory(join(stage, LOCKED));
  const lines = view.readOnly.slice(FEW_PATHS).map((path) => field(`./${LOCKED}/${path}`));
  writeFileSync(join(stage, TABLE), lines.map((path) => `${path} ${path} none bind,ro\n`).join(""));
  // It goes on past a path that an earlier command in the workspace has moved.
  const script = `mount -n --bind "$0" ${LOCKED} && { mount -n -c -a -T ${TABLE} 2>/dev/null; exec "$@"; }`;
  return {
    ...view,
    source: join(stage, LOCKED),
    outer: [...view.outer, "/bin/sh", "-c", script, view.source],
    readOnly: view.readOnly.slice(0, FEW_PATHS),
  };
}
