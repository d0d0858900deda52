// Level 4: the authority on another host, as the far end of an SSH session.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { Turns } from "../base/collections.js";
import { AwbsError } from "../base/errors.js";
import { shellWord } from "../base/text.js";
import type { Repository } from "../git/repository.js";
import { holdOpen } from "../system/hold-open.js";
import type { SshAddress } from "./address.js";
import { Channel } from "./channel.js";
import type { Transport } from "./client.js";

/** Well below the silence after which the server hangs up. */
const IDLE_MS = 20_000;
const LAST_WORDS_MS = 500;

interface Connection {
  child: ChildProcessWithoutNullStreams;
  channel: Channel;
  /** Resolves to the end of what SSH wrote to standard error. */
  ended: Promise<string>;
  usedAt: number;
}

/** Calls share one connection, in turn: a login costs more than most calls, and servers limit logins. */
export class SshTransport implements Transport {
  private readonly turns = new Turns();
  private connection: Connection | undefined;

  constructor(
    private readonly repo: Repository,
    private readonly address: SshAddress,
  ) {}

  use<T>(work: (channel: Channel) => Promise<T>): Promise<T> {
    return this.turns.take(async () => {
      const idle = this.connection;
      if (
        idle &&
        (Date.now() - idle.usedAt > IDLE_MS ||
          idle.child.exitCode !== null ||
          idle.child.stdout.readableEnded)
      )
        this.close();
      const connection = (this.connection ??= this.connect());
      holdOpen(connection.child, true);
      try {
        const result = await work(connection.channel);
        connection.usedAt = Date.now();
        holdOpen(connection.child, false);
        return result;
      } catch (error) {
        const isLost = error instanceof AwbsError && error.code === "E_AUTHORITY_UNAVAILABLE";
        const said = isLost && (await Promise.race([connection.ended, sleep(LAST_WORDS_MS, "")]));
        this.close();
        if (!said) throw error;
        throw new AwbsError(
          error.code,
          `${error.message}\n${said}`,
          `Check that \`ssh ${this.address.destination}\` logs in and finds git-awbs. ${error.hint}`,
        );
      }
    });
  }

  close(): void {
    this.connection?.channel.close();
    this.connection?.child.kill();
    this.connection = undefined;
  }

  private connect(): Connection {
    const { env, config } = this.repo;
    const { destination, port, path } = this.address;
    const ssh = env.GIT_SSH_COMMAND || config.get("core.sshcommand") || shellWord(env.GIT_SSH || "ssh");
    const directory = path.startsWith("~/") ? `~/${shellWord(path.slice(2))}` : shellWord(path);
    const args = [
      ...(port ? ["-p", port] : []),
      destination,
      `git -C ${directory} awbs authority serve --stdio`,
    ];
    const child = spawn("/bin/sh", ["-c", `${ssh} "$@"`, "ssh", ...args], { env });
    let stderr = "";
    child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-2048)));
    const ended = new Promise<string>((resolve) => {
      child
        .on("error", (error) => resolve(error.message))
        .stderr.on("close", () => resolve(stderr.trim().replaceAll("\r", "")));
    });
    return { child, channel: new Channel(child.stdout, child.stdin), ended, usedAt: Date.now() };
  }
}
