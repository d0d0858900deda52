import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { shellWord } from "../base/text.js";
import type { Repository } from "../git/repository.js";
import { lstat, remove } from "../system/files.js";

const sockets = new WeakMap<Repository, string>();

/**
 * Without a credential helper, Git asks for the password at each connection. These settings let Git's own cache
 * keep it in memory until the database is closed. Its daemon starts only once there is something to keep.
 */
export function rememberingCredentials(repo: Repository): string[] {
  if (repo.config.matching(/^credential\.(.+\.)?helper$/).length > 0) return [];
  if (!sockets.has(repo)) {
    const socket = join(tmpdir(), `awbs-${randomUUID().slice(-12)}`, "socket");
    sockets.set(repo, socket);
    repo.onClose.add(async () => {
      if (lstat(socket))
        await repo.git.run(["credential-cache", "--socket", socket, "exit"], { allow: "any" });
      remove(dirname(socket));
    });
  }
  return [`credential.helper=cache --socket ${shellWord(sockets.get(repo)!)}`];
}
