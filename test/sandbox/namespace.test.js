import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startNamespace } from "../../dist/sandbox/network/namespace.js";
import { until } from "../support/authority.js";
import { which } from "../support/programs.js";
import { test } from "../support/suite.js";

function environmentOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/environ`, "latin1");
  } catch {
    return "";
  }
}

test.needs(
  "bwrap",
  which("bwrap"),
  "a namespace that is closed as it starts leaves no process",
  async (world) => {
    // The world's directory on PATH marks the processes that this test starts.
    const host = { PATH: `${process.env.PATH}:${world.root}` };
    const started = () => readdirSync("/proc").filter((pid) => environmentOf(pid).includes(world.root));
    world.onDispose(() => world.place().run("kill", ["-KILL", ...started()]));
    for (let round = 0; round < 200; round++) {
      const namespace = startNamespace(host);
      if (round === 0) assert.notDeepEqual(started(), []);
      await sleep(round % 5);
      namespace.close();
    }
    await until(() => started().length === 0, "every process to end");
  },
);
