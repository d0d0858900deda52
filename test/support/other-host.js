import { spawnSync } from "node:child_process";

const UNSHARE = ["--uts", ...(process.getuid() === 0 ? [] : ["--map-root-user"])];

export const CAN_RENAME_HOST = spawnSync("unshare", [...UNSHARE, "hostname", "other"]).status === 0;

/** The program and arguments that run `words` under the host name `name`, in a UTS namespace of their own. */
export const onHost = (name, words) => [
  "unshare",
  [...UNSHARE, "sh", "-c", 'hostname "$0" && exec "$@"', name, ...words],
];
