// A user's desk: a database, a client with its own home, and the scripted model.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { SAMPLE } from "../../support/world.js";
import { ModelServer } from "./model-server.js";

const interfaces = readFileSync("/proc/net/dev", "utf8")
  .match(/^ *[^ :]+(?=:)/gm)
  .map((name) => name.trim());
// Some kernels put idle tunnel devices into every namespace.
const isCutOff = interfaces.every((name) =>
  /^(lo|(tunl|sit|gre|gretap|erspan|ip6?_vti|ip6tnl|ip6gre)0)$/.test(name),
);
assert.ok(
  isCutOff,
  "The clients run only where there is no network but loopback: use `npm run test:clients`.",
);

export async function openDesk(world, client, files = {}) {
  const model = await new ModelServer().listen();
  world.onDispose(model.close);
  Object.assign(world.env, client.env(model));
  const home = world.place(world.env.HOME);
  const settings = home.at(client.directory).write(client.settings(model));
  const repo = await world.database({ ...SAMPLE, ...files });
  const start = (options, command) =>
    repo.start("git", ["awbs", "run", ...options, "--", ...command], { stdio: ["ignore", "pipe", "pipe"] });
  return {
    model,
    home,
    settings,
    repo,
    start,
    /** `git awbs run`, which must succeed. The model is in this process, so nothing here may block. */
    async run(options, command) {
      const ended = await start(options, command).ended;
      assert.equal(ended.status, 0, ended.stdout + ended.stderr);
      return ended;
    },
  };
}

/** Resolves once `condition` holds. */
export async function until(condition, describe = () => condition.toString()) {
  for (const deadline = Date.now() + 90_000; !(await condition());) {
    assert.ok(Date.now() < deadline, `It never came true: ${describe()}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}
