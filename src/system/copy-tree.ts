import * as fs from "node:fs";
import { mapInChunks } from "../base/collections.js";
import { succeeds } from "../base/errors.js";
import { childOf, encodePath, onDisk } from "../base/paths.js";
import { listDirectory, makeDirectory } from "./files.js";

type Filter = (path: string, isDirectory: boolean) => boolean;

const COPY_FLAGS = fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE;

/**
 * Copies a file or a directory, by reflink where there is one. Links stay links and files keep their times,
 * which build tools compare. Sockets and pipes are left out, as is what `wanted` declines below the top.
 * With `link`, a file becomes a hard link unless the system refuses that, as it does for another user's file.
 */
export async function copyTree(
  from: string,
  to: string,
  wanted: Filter = () => true,
  { link = false } = {},
): Promise<void> {
  const under = (root: string, path: string): string | Buffer =>
    path ? onDisk(root, path) : encodePath(root);
  const files: { path: string; stats: fs.Stats }[] = [];
  const visit = (path: string): void => {
    const stats = fs.lstatSync(under(from, path));
    if (path && !wanted(path, stats.isDirectory())) return;
    if (stats.isFile()) {
      if (!link || !succeeds(() => fs.linkSync(under(from, path), under(to, path))))
        files.push({ path, stats });
    } else if (stats.isSymbolicLink())
      fs.symlinkSync(fs.readlinkSync(under(from, path), "buffer"), under(to, path));
    else if (stats.isDirectory()) {
      makeDirectory(under(to, path), stats.mode | 0o700);
      for (const name of listDirectory(under(from, path))) visit(childOf(path, name));
    }
  };
  visit("");
  await mapInChunks(files, async ({ path, stats }) => {
    await fs.promises.copyFile(under(from, path), under(to, path), COPY_FLAGS);
    fs.utimesSync(under(to, path), stats.atimeMs / 1000, stats.mtimeMs / 1000);
  });
}
