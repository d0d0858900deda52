import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { lstat } from "../system/files.js";
import { newHome, newTemporaryDirectory, type Confinement, type Wrapper } from "./confinement.js";
import { BUBBLEWRAP } from "./probe.js";
import { withoutUnixSockets } from "./socket-filter.js";

export function bubblewrap(confinement: Confinement): Wrapper {
  const { reach, source, place, readOnly, directory, network, stage, host } = confinement;
  // Under an overlay's namespace we are root, so the ids are named.
  const words = [...BUBBLEWRAP, "--uid", `${process.getuid!()}`, "--gid", `${process.getgid!()}`];
  // Builds fill these two, so they are not kept in memory.
  const onDisk = new Map([
    ["/tmp", newTemporaryDirectory(confinement)],
    [reach.home, newHome(confinement)],
  ]);
  const blanked: string[] = [];
  for (const { path, access } of reach.rules) {
    if (access === "read" || access === "write")
      words.push(access === "read" ? "--ro-bind" : "--bind", path, path);
    else if (onDisk.has(path)) words.push("--bind", onDisk.get(path)!, path);
    else if (lstat(path)?.isDirectory() === false) words.push("--ro-bind", "/dev/null", path);
    else {
      words.push("--tmpfs", path);
      if (access === "hidden") blanked.push(path);
    }
  }
  for (const { path, target } of reach.links) words.push("--symlink", target, path);
  words.push("--bind", source, place);
  for (const path of readOnly) words.push("--ro-bind", join(source, path), join(place, path));
  for (const path of blanked) words.push("--remount-ro", path);
  words.push("--chdir", join(place, directory));
  const env = { HOME: reach.home, TMPDIR: "/tmp" };
  if (!network) return { words: [...words, "--unshare-net"], env };
  // An abstract socket belongs to the network, not to the file system, so no mount can hide it.
  if (!/[:,]abstract=/.test(host.DBUS_SESSION_BUS_ADDRESS ?? "")) return { words, env };
  const extraInput = join(stage, "filter");
  writeFileSync(extraInput, withoutUnixSockets());
  return { words: [...words, "--seccomp", "3"], env, extraInput };
}
