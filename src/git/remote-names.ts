// Which remote a branch belongs to, by Git's configuration.
import type { Repository } from "./repository.js";

export interface Upstream {
  /** The name as the policy stores it, such as origin/main. */
  source: string;
  remote: string;
  branch: string;
}

/** A remote's name may hold a slash too, so the configuration decides where it ends. */
export function upstreamNamed({ config }: Repository, source: string): Upstream {
  const remotes = config
    .matching(/^remote\..+\.url$/)
    .map(([name]) => name.slice("remote.".length, -".url".length));
  const [remote = source.split("/")[0]!] = remotes
    .filter((name) => source.startsWith(`${name}/`))
    .sort()
    .reverse();
  return { source, remote, branch: source.slice(remote.length + 1) };
}

/** Where Git would push `branch`, or else the host of the followed branch. */
export function pushRemoteOf(repo: Repository, branch: string, follow: string | undefined): string {
  const { config } = repo;
  const tracked = config.get(`branch.${branch}.remote`);
  return (
    config.get(`branch.${branch}.pushremote`) ??
    config.get("remote.pushdefault") ??
    (tracked === "." ? undefined : tracked) ??
    (follow === undefined ? "origin" : upstreamNamed(repo, follow).remote)
  );
}
