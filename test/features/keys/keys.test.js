import assert from "node:assert/strict";
import * as fs from "node:fs";
import { KeyFiles } from "../../../dist/keys/files.js";
import {
  controllerToken,
  keyDirectory,
  plainSeeds,
  recoverySecret,
  startSession,
} from "../../support/authority.js";
import { which } from "../../support/programs.js";
import { assertCommandOutput } from "../../support/schemas.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

test("old entries verify after a rotation, and the old key signs nothing more", async (world) => {
  const repo = await world.database();
  await repo.land({ "src/a.txt": "one\n" });
  const oldHome = world.freshPath("old-home");
  fs.cpSync(world.home, oldHome, { recursive: true });
  assert.equal((await repo.db.rotateKey({ dryRun: true })).publicKey, null);
  assert.equal(plainSeeds(repo).length, 1);
  const rotated = repo.ok("authority", "key", "rotate", "--label", "second", "--operation-id", "r");
  const again = await repo.db.rotateKey({ label: "second", operationId: "r" });
  assert.deepEqual([again.replayed, again.publicKey, again.trust], [true, rotated.publicKey, rotated.trust]);
  await repo.land({ "src/a.txt": "two\n" });
  await repo.db.verifyLedger({ deep: true, trust: rotated.trust });
  const { keys } = repo.ok("authority", "key", "list");
  assert.deepEqual(
    keys.map(({ label, added, revoked }) => [label, added, revoked]),
    [
      [null, 0, 3],
      ["second", 3, null],
    ],
  );

  const stale = await repo.open({ home: oldHome });
  assert.equal((await stale.status()).authority, "degraded-readonly");
  await refusal("E_AUTHORITY_UNAVAILABLE", stale.createView({ write: ["src"] }));
  await refusal("E_USAGE", repo.db.addKey({ publicKey: keys[0].publicKey }));
});

test("a key signs from its addition to its revocation, and the last one stays", async (world) => {
  const repo = await world.database();
  const home = world.freshPath("other-home");
  const other = await repo.open({ home });
  await other.verifyLedger({ trust: repo.chainId });
  const { keys } = await repo.db.listKeys();
  const { publicKey } = await new KeyFiles(home).ownKey(repo.chainId, keys);
  assert.equal((await new KeyFiles(home).ownKey(repo.chainId, keys)).publicKey, publicKey);
  await refusal("E_USAGE", repo.db.revokeKey({ publicKey: keys[0].publicKey, dryRun: true }));
  await refusal("E_USAGE", repo.db.addKey({ publicKey: publicKey.slice(1) }));
  await refusal("E_AUTHORITY_UNAVAILABLE", other.addKey({ publicKey }));

  repo.ok("authority", "key", "add", publicKey.toUpperCase(), "--label", "laptop");
  await other.createView({ write: ["src"] });
  assert.equal((await other.inspectLedger()).entry.signer, publicKey);
  const { stdout } = repo.awbs("authority", "key", "revoke", publicKey.slice(0, 8));
  assert.ok(stdout.includes(`--trust ${(await repo.db.status()).entryHash}`));
  await refusal("E_AUTHORITY_UNAVAILABLE", other.createView({ write: ["src"] }));
  await other.verifyLedger({ deep: true });
});

test("a backup is sealed, and brings a lost key back", async (world) => {
  const repo = await world.database();
  const [seed] = plainSeeds(repo);
  const file = world.freshPath("backup");
  await refusal("E_USAGE", repo.db.exportKey({ out: file }));
  const args = ["authority", "key", "export", "--out", file, "--recovery-secret-stdin", "--json"];
  assertCommandOutput(
    args,
    JSON.parse(repo.run("git", ["awbs", ...args], { input: `${recoverySecret}\r\n` }).stdout),
  );
  const backup = fs.readFileSync(file, "utf8");
  assert.ok(!backup.includes(seed));
  await refusal("E_USAGE", repo.db.exportKey({ out: file, recoverySecret }));
  await refusal("E_USAGE", (await world.database()).db.importKey({ file, recoverySecret }));

  fs.rmSync(keyDirectory(repo), { recursive: true });
  await refusal("E_UNAUTHORIZED", repo.db.importKey({ file, recoverySecret: "wrong" }));
  await refusal("E_USAGE", repo.db.importKey({ file: repo.path("README.md"), recoverySecret }));
  assert.equal((await repo.db.status()).authority, "degraded-readonly");
  fs.writeFileSync(file, `\ufeff${backup.replaceAll("\n", "\r\n")}`);
  assert.equal((await repo.db.importKey({ file, recoverySecret })).authority, "ready");

  await startSession(repo);
  const { publicKey } = await repo.db.rotateKey({ controllerToken });
  assert.deepEqual((await repo.db.exportKey({ out: world.freshPath("backup"), recoverySecret })).publicKeys, [
    publicKey,
  ]);
  await refusal("E_USAGE", repo.db.importKey({ file, recoverySecret }));
});

test("without a lasting keychain the key stays in its file", async (world) => {
  if (process.platform !== "linux") return;
  const repo = await world.database();
  const seeds = plainSeeds(repo);
  world.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${world.freshPath("no-bus")}`;
  assert.equal(repo.json("authority", "key", "move", "keychain").error.code, "E_AUTHORITY_UNAVAILABLE");
  assert.deepEqual(plainSeeds(repo), seeds);
});

const hasSecretService = which("gnome-keyring-daemon") && which("dbus-run-session") && which("dbus-send");

test.needs(
  "gnome-keyring",
  hasSecretService,
  "a key in the Secret Service signs, also after a new login",
  async (world) => {
    const repo = await world.database();
    const [seed] = plainSeeds(repo);
    world.env.XDG_RUNTIME_DIR = world.freshPath("runtime");
    fs.mkdirSync(world.env.XDG_RUNTIME_DIR, 0o700);
    const login = async (commands) => {
      const script = `set -e
      printf password | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 2>&1 &
      trap "kill $!" EXIT
      until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.NameHasOwner \\
        string:org.freedesktop.secrets | grep -q true; do kill -0 $!; sleep 0.05; done
      ${commands.map((command) => `git awbs ${command} --json`).join("\n")}`;
      const { status, stdout, stderr } = await repo.start("dbus-run-session", ["--", "sh", "-c", script])
        .ended;
      assert.equal(status, 0, stdout + stderr);
      return stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    };
    const [moved, , list] = await login([
      "authority key move keychain",
      "authority key rotate",
      "authority key list",
    ]);
    assertCommandOutput(["authority", "key", "move"], moved);
    assert.deepEqual(
      list.keys.map(({ held }) => held),
      ["keychain", "keychain"],
    );
    assert.equal(repo.run("grep", ["-rlF", "-D", "skip", seed, world.root]).stdout, "");
    const env = { DBUS_SESSION_BUS_ADDRESS: `unix:path=${world.freshPath("no-bus")}` };
    assert.equal(
      JSON.parse(repo.run("git", ["awbs", "status", "--json"], { env }).stdout).authority,
      "unavailable",
    );

    await login(["view create --write src", "authority key move file"]);
    assert.ok(plainSeeds(repo).includes(seed));
    await repo.land({ "src/a.txt": "from a file again\n" });
  },
);
