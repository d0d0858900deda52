// The sandbox of macOS. It has not been tested there.
import { symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isInside, lstat, makeDirectory } from "../system/files.js";
import { newTemporaryDirectory, type Confinement, type Network, type Wrapper } from "./confinement.js";
import { SEATBELT } from "./probe.js";

const quoted = (path: string): string => `"${path.replace(/["\\]/g, "\\$&")}"`;

/** The services through which a program reaches the keychain, or has another started outside the sandbox. */
const SERVICES = [
  "com.apple.SecurityServer",
  "com.apple.securityd.xpc",
  "com.apple.secd",
  "com.apple.coreservices.launchservicesd",
  "com.apple.coreservices.appleevents",
];

function networkRules(network: Network): string[] {
  if (network === "none") return [];
  if (network === "host")
    return ['(allow network* (local ip "*:*") (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))'];
  return [
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    ...network.ports.map((port) => `(allow network-outbound (remote ip "localhost:${port}"))`),
  ];
}

/** It cannot mount, so home and the temporary directory are new ones, and what is opened in home is linked there. */
export function seatbelt(confinement: Confinement): Wrapper {
  const { reach, view, home, network, stage } = confinement;
  const { source, readOnly, provided } = view;
  const env = { HOME: home, TMPDIR: newTemporaryDirectory(confinement) };
  const opened = reach.rules.filter(({ access }) => access === "read" || access === "write");
  for (const { path } of [...opened, ...reach.links]) {
    const link = join(env.HOME, relative(reach.home, path));
    if (!isInside(path, reach.home) || lstat(link)) continue;
    makeDirectory(dirname(link));
    symlinkSync(path, link);
  }
  const rule = ({ path, access }: Confinement["reach"]["rules"][number]): string[] => [
    `(${access === "read" || access === "write" ? "allow" : "deny"} file-read-data (subpath ${quoted(path)}))`,
    `(${access === "write" ? "allow" : "deny"} file-write* (subpath ${quoted(path)}))`,
  ];
  const own = [source, ...Object.values(env)];
  // The last rule that matches decides.
  const profile = [
    "(version 1)",
    "(allow default)",
    "(deny file-write* appleevent-send lsopen job-creation signal network*)",
    "(allow signal (target same-sandbox))",
    '(allow file-write* (regex #"^/dev/(null|zero|ptmx|tty.*|fd/.*)$"))',
    `(deny mach-lookup ${SERVICES.map((name) => `(global-name "${name}")`).join(" ")})`,
    ...networkRules(network),
    ...[...own, ...confinement.mounts.map((mount) => mount.source)].map(
      (path) => `(allow network* (subpath ${quoted(path)}))`,
    ),
    ...reach.rules.flatMap(rule),
    ...own.flatMap((path) => rule({ path, access: "write" })),
    ...confinement.mounts.flatMap(({ source: path, access }) => rule({ path, access })),
    ...readOnly.flatMap((path) => rule({ path: join(source, path), access: "read" })),
    ...provided.flatMap(({ source: path }) => rule({ path, access: "write" })),
  ];
  writeFileSync(join(stage, "profile"), profile.join("\n"));
  return { words: [SEATBELT, "-f", join(stage, "profile")], env };
}
