import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import {
  adoptSession,
  controllerToken,
  exchange,
  framesIn,
  keyDirectory,
  message,
  plainSeeds,
  recoverySecret,
  replyTo,
  SECRETS,
  sealCheaply,
  startSession,
} from "../../support/authority.js";
import { assertCommandOutput } from "../../support/schemas.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const OTHER_KEY = "ab".repeat(32);

test("a session signs only for the token, and stop restores the key", async (world) => {
  const repo = await world.database();
  const [seed] = plainSeeds(repo);
  const exported = await repo.open({ env: { ...world.env, SECRETS: JSON.stringify(SECRETS) } });
  const { pid, socket, session } = await startSession(repo, SECRETS, exported);
  assert.equal(session, "running");
  assert.deepEqual(plainSeeds(repo), []);
  assert.equal(fs.statSync(socket).mode & 0o777, 0o600);
  assert.equal((await repo.db.status()).authority, "ready");
  await refusal("E_LOCKED", repo.db.startSession(SECRETS));
  await refusal("E_LOCKED", repo.db.recoverSession({ recoverySecret }));

  const out = world.freshPath("ws");
  await refusal("E_UNAUTHORIZED", repo.db.createView({ out, write: ["src"] }));
  await refusal("E_UNAUTHORIZED", repo.db.createView({ out, write: ["src"], controllerToken: "wrong" }));
  assert.ok(!fs.existsSync(out));
  const workspace = (await repo.view({ write: ["src"], controllerToken: `${controllerToken}\r\n` })).write({
    "src/a.txt": "new\n",
  });
  await repo.db.collect({ workspace: workspace.dir });
  const controller = await repo.open({ controllerToken });
  assert.equal((await controller.apply({ workspace: workspace.dir })).checkout, "updated");
  assert.equal(repo.read("src/a.txt"), "new\n");
  const outside = (await repo.view({ write: ["src"], controllerToken })).write({ "lib/x": "x" });
  const error = await refusal("E_SCOPE_VIOLATION", controller.apply({ workspace: outside.dir }));
  assert.equal(error.details.violations[0].path, "lib/x");
  const { publicKey } = await controller.rotateKey();
  assert.deepEqual(plainSeeds(repo), []);

  for (const secret of [seed, recoverySecret, controllerToken]) {
    const visible = fs.existsSync("/proc/self") ? [`/proc/${pid}/cmdline`, `/proc/${pid}/environ`] : [];
    assert.equal(repo.run("grep", ["-rlF", "-D", "skip", secret, world.root, ...visible]).stdout, "");
  }
  await refusal("E_UNAUTHORIZED", repo.db.stopSession());
  await refusal("E_UNAUTHORIZED", repo.db.stopSession({ controllerToken: "wrong" }));
  assert.equal((await controller.stopSession()).session, "none");
  assert.ok(!fs.existsSync(socket));
  await repo.land({ "src/b.txt": "later\n" });
  assert.equal((await repo.db.inspectLedger()).entry.signer, publicKey);
  await repo.db.verifyLedger({ deep: true });
  await refusal("E_NOT_FOUND", controller.stopSession());
});

test("after a crash nothing signs until the right secret is given", async (world) => {
  const repo = await world.database();
  const seeds = plainSeeds(repo);
  const workspace = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new\n" });
  await (await startSession(repo)).crash();
  const { session, authority } = await repo.db.sessionStatus();
  assert.deepEqual([session, authority], ["sealed", "unavailable"]);
  const { changesetId } = await repo.db.collect({ workspace: workspace.dir });
  assert.match(
    (await refusal("E_AUTHORITY_UNAVAILABLE", repo.db.apply({ changesetId, controllerToken }))).hint,
    /session recover/,
  );
  await refusal("E_UNAUTHORIZED", repo.db.recoverSession({ recoverySecret: "wrong" }));
  assert.deepEqual(plainSeeds(repo), []);
  assert.equal((await repo.db.recoverSession({ recoverySecret: `${recoverySecret}\n` })).authority, "ready");
  assert.deepEqual(plainSeeds(repo), seeds);
  assert.deepEqual(fs.readdirSync(join(world.home, "run")), []);
  await repo.db.apply({ changesetId });
});

test("the commands read their secrets from standard input, also with a long AWBS_HOME", async (world) => {
  world.home = world.env.AWBS_HOME = join(world.root, "long".repeat(30));
  const repo = await world.database();
  const run = (input, ...args) => {
    const output = JSON.parse(repo.run("git", ["awbs", ...args, "--json"], { input }).stdout);
    assertCommandOutput(args, output);
    return output;
  };
  const start = ["authority", "session", "start", "--control-stdin"];
  const broken = run(`{"recoverySecret": ${recoverySecret}}`, ...start);
  assert.equal(broken.error.code, "E_USAGE");
  assert.ok(!JSON.stringify(broken).includes("a recovery"));
  adoptSession(repo, run(`\ufeff${JSON.stringify(SECRETS, null, 2)}\r\n`, ...start));
  assert.match(run("", "view", "create", "--write", "src").error.hint, /--control-token-stdin/);
  assert.ok(run(`${controllerToken}\r\n`, "view", "create", "--write", "src", "--control-token-stdin").ok);
  assert.equal(
    run(controllerToken, "authority", "session", "stop", "--keep-sealed", "--control-token-stdin").session,
    "sealed",
  );

  await refusal("E_UNAUTHORIZED", repo.db.startSession({ ...SECRETS, recoverySecret: "wrong" }));
  const again = await startSession(repo, { recoverySecret, controllerToken: "short" });
  assert.match(again.warnings[0].message, /controllerToken is short/);
  await repo.view({ write: ["lib"], controllerToken: "short" });
  assert.deepEqual(plainSeeds(repo), []);
  await again.crash();
  assert.equal(
    run(`${recoverySecret}\n`, "authority", "session", "recover", "--recovery-secret-stdin").authority,
    "ready",
  );
});

test("a daemon admits each proven request once, for its own repository, and proves its answer", async (world) => {
  const repo = await world.database();
  await sealCheaply(repo);
  const { socket } = await startSession(repo);
  const token = controllerToken;
  const request = { name: "key-add", params: { publicKey: OTHER_KEY }, dryRun: true };
  const call = { call: "execute", chainId: repo.chainId, repository: repo.path(".git"), request };
  const codeOf = async (bytes) => (await replyTo(socket, bytes)).error?.code;

  const stalled = connect(socket);
  world.onDispose(() => stalled.destroy());
  stalled.write(message(call, { token }).subarray(0, -3));
  const proven = message(call, { token });
  assert.equal(await codeOf(proven), undefined);
  assert.equal(await codeOf(proven), "E_UNAUTHORIZED");
  for (const options of [
    {},
    { token, time: Date.now() - 61_000 },
    { token, time: Date.now() + 600_000 },
    { token, direction: "reply" },
  ])
    assert.equal(await codeOf(message(call, options)), "E_UNAUTHORIZED");
  const altered = Buffer.from(
    message(call, { token }).toString("latin1").replace(OTHER_KEY, "cd".repeat(32)),
    "latin1",
  );
  assert.equal(await codeOf(altered), "E_USAGE");

  const copy = world.place(world.freshPath("copy"));
  fs.cpSync(repo.dir, copy.dir, { recursive: true });
  const copied = await copy.open({ controllerToken });
  assert.match(
    (await refusal("E_UNAUTHORIZED", copied.addKey({ publicKey: OTHER_KEY }))).message,
    /serves only/,
  );
  await refusal("E_UNAUTHORIZED", copied.stopSession());
  assert.equal((await copied.status()).authority, "unavailable");

  // An endpoint in the daemon's place hears the request, and answers with a real success from before.
  const earlier = await exchange(socket, message(call, { token }));
  const heard = [];
  const answers = [
    () => earlier,
    (nonce) => message(framesIn(earlier, 2)[0], { nonce }),
    () => Buffer.from("no frame at all"),
  ];
  const fake = createServer((client) =>
    client
      .on("error", () => undefined)
      .on("data", (chunk) => {
        heard.push(chunk);
        const [envelope] = framesIn(chunk, 1);
        if (envelope) client.write(answers.shift()(envelope.nonce));
      }),
  );
  world.onDispose(() => fake.close());
  await once(fake.listen(world.freshPath("fake")), "listening");
  const record = join(keyDirectory(repo), "session.json");
  fs.writeFileSync(
    `${record}.new`,
    JSON.stringify({ ...JSON.parse(fs.readFileSync(record)), socket: fake.address() }),
  );
  fs.renameSync(`${record}.new`, record);
  for (const code of ["E_UNAUTHORIZED", "E_UNAUTHORIZED", "E_AUTHORITY_UNAVAILABLE"])
    await refusal(code, repo.db.addKey({ publicKey: OTHER_KEY, controllerToken }));
  assert.ok(!Buffer.concat(heard).includes(controllerToken));
  assert.equal((await repo.db.status()).entries, 1);
});

test("a session that starts before the chain makes its key, and guards bootstrap and repairs", async (world) => {
  const repo = world.repository();
  repo.db = await repo.open();
  const { session, pid } = await repo.db.startSession(SECRETS);
  world.onDispose(() => repo.run("kill", [String(pid)]));
  assert.equal(session, "running");
  await refusal("E_UNAUTHORIZED", repo.db.bootstrap());
  await refusal("E_UNAUTHORIZED", repo.db.init());
  await refusal("E_UNAUTHORIZED", repo.db.bootstrap({ controllerToken: "wrong" }));

  const withToken = (...args) =>
    repo.run("git", ["awbs", ...args, "--control-token-stdin", "--json"], { input: controllerToken });
  const started = JSON.parse(withToken("ledger", "bootstrap").stdout);
  assert.deepEqual([started.created, started.authority], [true, "ready"]);
  repo.chainId = started.chainId;
  assert.deepEqual(plainSeeds(repo), []);
  await refusal("E_UNAUTHORIZED", repo.db.bootstrap());

  repo.rawGit("update-ref", "-d", "refs/awbs/trusted");
  assert.match(repo.ok("ledger", "verify").warnings[0].message, /refs\/awbs\/trusted/);
  await refusal("E_UNAUTHORIZED", repo.db.repairMirrors());
  assert.deepEqual(JSON.parse(withToken("authority", "repair-mirrors").stdout).repaired, [
    "refs/awbs/trusted",
  ]);

  const command = ["sh", "-c", "echo new > src/a.txt"];
  assert.ok(
    (await repo.db.run({ write: ["src"], command, noSandbox: true, apply: true, controllerToken })).commit,
  );
  await repo.db.stopSession({ controllerToken });
  assert.equal(plainSeeds(repo).length, 1);
  assert.deepEqual((await repo.db.verifyLedger({ deep: true })).warnings, []);
});
