// The objects and other files that git-awbs gives to a workspace's repository. They bear one fixed time, which tells them from the
// agent's own without reading any.
import { utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../git/repository.js";
import { listDirectory, lstat, makeDirectory, move } from "../system/files.js";

const GIVEN_AT = new Date("2000-01-01T00:00:00Z");

function objectFiles(objects: string): string[] {
  return listDirectory(objects)
    .filter((name) => name !== "info" && lstat(join(objects, name))?.isDirectory())
    .flatMap((name) => listDirectory(join(objects, name)).map((file) => join(objects, name, file)));
}

export const isGiven = (file: string): boolean => lstat(file)?.mtimeMs === GIVEN_AT.getTime();

/** `objects` must be an object directory that no agent has reached yet. */
export function markAsGiven(objects: string): void {
  for (const file of objectFiles(objects)) if (!isGiven(file)) utimesSync(file, GIVEN_AT, GIVEN_AT);
}

export function writeGivenFile(file: string, content: string | Buffer): void {
  writeFileSync(file, content);
  utimesSync(file, GIVEN_AT, GIVEN_AT);
}

export const holdsOwnObjects = (objects: string): boolean => !objectFiles(objects).every(isGiven);

/** Copies objects of the database into the object directory `objects`. With `--revs`, the lines are revisions. */
export async function packObjects(
  repo: Repository,
  objects: string,
  lines: readonly string[],
  flags: readonly string[] = [],
): Promise<void> {
  if (lines.length === 0) return;
  await repo.withScratch(async (scratch) => {
    // Git renames the pack from the database's own directory, which may be on another file system.
    makeDirectory(scratch);
    await repo.git.run(
      ["pack-objects", "--quiet", "--window=0", "--delta-base-offset", ...flags, join(scratch, "pack")],
      {
        input: `${lines.join("\n")}\n`,
        config: ["core.fsync=none", "pack.compression=1", "pack.writeReverseIndex=false"],
      },
    );
    for (const name of listDirectory(scratch)) {
      utimesSync(join(scratch, name), GIVEN_AT, GIVEN_AT);
      move(join(scratch, name), join(objects, "pack", name));
    }
  });
}
