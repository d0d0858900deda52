import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isInside, lstat } from "../system/files.js";
import {
  newTemporaryDirectory,
  type Confinement,
  type Mount,
  type ViewMount,
  type Wrapper,
} from "./confinement.js";
import { isInHome } from "./private-home.js";
import { BUBBLEWRAP } from "./probe.js";
import { withoutUnixSockets } from "./socket-filter.js";

const bind = ({ source, target, access }: Mount): string[] => [
  access === "read" ? "--ro-bind" : holdsDevices(source) ? "--dev-bind" : "--bind",
  source,
  target,
];

function holdsDevices(path: string): boolean {
  const stats = lstat(path);
  return isInside(path, "/dev") || !!stats?.isCharacterDevice() || !!stats?.isBlockDevice();
}

/** In a workspace that is resumed, an earlier command may have moved what lay at one of the paths. */
const viewAt = (place: string, { source, readOnly, provided }: ViewMount): string[] => [
  ...bind({ source, target: place, access: "write" }),
  ...readOnly.flatMap((path) => ["--ro-bind-try", join(source, path), join(place, path)]),
  ...provided.flatMap(({ path, source: from }) => ["--bind-try", from, join(place, path)]),
];

export function bubblewrap(confinement: Confinement): Wrapper {
  const { reach, view, mounts, flags, directory, home, network, stage, host } = confinement;
  // This process is root in an overlay's namespace, so bubblewrap is given the user's real ids.
  const words = [...BUBBLEWRAP, "--uid", `${process.getuid!()}`, "--gid", `${process.getgid!()}`];
  // Without this one capability root cannot start a sandbox of its own, as Codex does for each command.
  if (process.getuid!() === 0) words.push("--cap-add", "CAP_SETFCAP");
  // Builds write much to these two directories, so they lie on the disk and not in a tmpfs.
  const onDisk = new Map([
    ["/tmp", newTemporaryDirectory(confinement)],
    [reach.home, home],
  ]);
  const blanked: string[] = [];
  for (const { path, access } of reach.rules) {
    if (access === "view") words.push(...viewAt(path, view));
    else if (access === "read" || access === "write")
      words.push(...bind({ source: path, target: path, access }));
    else if (onDisk.has(path)) words.push("--bind", onDisk.get(path)!, path);
    else if (lstat(path)?.isDirectory() === false) words.push("--ro-bind", "/dev/null", path);
    else {
      words.push("--tmpfs", path);
      if (access === "hidden") blanked.push(path);
    }
    if (path === reach.home) words.push(...mounts.filter((each) => each.isPartOfHome).flatMap(bind));
  }
  for (const { path, target } of reach.links)
    if (!isInHome(reach, path)) words.push("--symlink", target, path);
  words.push(...mounts.filter((each) => !each.isPartOfHome).flatMap(bind));
  for (const path of blanked) words.push("--remount-ro", path);
  words.push(...flags, "--chdir", directory);
  const env = { HOME: reach.home, TMPDIR: "/tmp" };
  if (network === "none") return { words: [...words, "--unshare-net"], env };
  if (network !== "host") return { words, env };
  // An abstract socket belongs to the network, not to the file system, so no mount can hide it.
  if (!/[:,]abstract=/.test(host.DBUS_SESSION_BUS_ADDRESS ?? "")) return { words, env };
  const extraInput = join(stage, "filter");
  writeFileSync(extraInput, withoutUnixSockets());
  return { words: [...words, "--seccomp", "3"], env, extraInput };
}
