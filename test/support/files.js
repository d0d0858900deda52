import * as fs from "node:fs";
import { dirname, join } from "node:path";

/** Each value is text or bytes, `{ executable }`, `{ link }`, or null to delete. It replaces what is there. */
export function writeFiles(root, files) {
  for (const [name, value] of Object.entries(files)) {
    const path = join(root, name);
    const existing = fs.existsSync(dirname(path)) && fs.lstatSync(path, { throwIfNoEntry: false });
    const isLink = typeof value?.link === "string";
    if (value === null || isLink || (existing && !existing.isFile()))
      fs.rmSync(path, { recursive: true, force: true });
    if (value === null) continue;
    fs.mkdirSync(dirname(path), { recursive: true });
    if (isLink) fs.symlinkSync(value.link, path);
    else {
      fs.writeFileSync(path, value.executable ?? value);
      if (value.executable !== undefined) fs.chmodSync(path, 0o755);
    }
  }
}

/** The files under `root` in the form that `writeFiles` takes, without Git's and ours. */
export function readFiles(root, prefix = "") {
  const files = {};
  for (const entry of fs.readdirSync(join(root, prefix), { withFileTypes: true })) {
    const name = prefix + entry.name;
    if ([".git", ".awbs", ".awbs-view.json"].includes(name)) continue;
    const path = join(root, name);
    if (entry.isDirectory()) Object.assign(files, readFiles(root, `${name}/`));
    else if (entry.isSymbolicLink()) files[name] = { link: fs.readlinkSync(path) };
    else if (entry.isFile()) {
      const text = fs.readFileSync(path, "utf8");
      files[name] = fs.statSync(path).mode & 0o100 ? { executable: text } : text;
    }
  }
  return files;
}
