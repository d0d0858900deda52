// Levels 3 and 4 as they are deployed: under two users, and through sshd.
import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { clientOf, until } from "../../support/authority.js";
import { PROJECT, which } from "../../support/programs.js";
import { ledgerOf } from "../../support/remotes.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const [SERVICE, CLIENT, STRANGER] = [64_101, 64_102, 64_103];

/** The checkout, and Node itself, may lie where other users cannot look. */
function installForAll(world) {
  const top = world.freshPath("installed");
  for (const part of ["bin", "dist/bundle", "hooks", "templates", "package.json"].filter((name) =>
    fs.existsSync(join(PROJECT, name)),
  ))
    fs.cpSync(join(PROJECT, part), join(top, part), { recursive: true });
  fs.copyFileSync(process.execPath, join(top, "bin/node"), fs.constants.COPYFILE_FICLONE);
  world.place().run("chmod", ["-R", "a+rX", top]);
  fs.chmodSync(world.root, 0o755);
  world.usePrograms(join(top, "bin"));
}

/** Runs shell commands as a user with a home of its own. */
function userOf(world, uid, gid) {
  const home = world.place(world.freshPath("user"));
  home.write({
    ".gitconfig": `${fs.readFileSync(join(world.env.HOME, ".gitconfig"))}[safe]\ndirectory = *\n`,
  });
  home.run("chown", ["-R", `${uid}:${gid}`, "."]);
  fs.chmodSync(home.dir, 0o750);
  const options = { uid, gid, env: { HOME: home.dir, AWBS_HOME: home.path("state") } };
  const shell = (script) => ["sh", ["-ec", `umask 027; ${script}`], options];
  const attempt = (script) => home.run(...shell(script));
  const must = (script) => {
    const { status, stdout, stderr } = attempt(script);
    assert.equal(status, 0, stdout + stderr);
    return stdout;
  };
  return { home, attempt, must, start: (script) => home.start(...shell(script)) };
}

test.needs(
  "root",
  process.getuid() === 0,
  "a client of another user can neither read the key nor write the repository",
  async (world) => {
    installForAll(world);
    const [owner, client] = [userOf(world, SERVICE, SERVICE), userOf(world, CLIENT, SERVICE)];
    const { chainId } = JSON.parse(
      owner.must("git init -q db; cd db; echo a >a; git add a; git commit -qm Start; git awbs init --json"),
    );
    const [db, socket] = [owner.home.path("db"), owner.home.path("socket")];
    const serve = async () => {
      const child = owner.start(`cd db; exec git-awbs authority serve --socket ${socket}`);
      await Promise.race([once(child.stdout, "data"), child.ended.then(({ stderr }) => assert.fail(stderr))]);
      return child;
    };
    const crashed = await serve();
    crashed.kill("SIGKILL");
    await crashed.ended;
    const service = await serve();

    client.must(`git clone -q --no-local -c awbs.authority=${socket} ${db} db; cd db; git awbs join --trust ${chainId}
    git awbs view create --out ../ws --write a; echo edited >../ws/a; git awbs apply --workspace ../ws`);
    assert.deepEqual(JSON.parse(client.must("cd db; git awbs sync --json")).warnings, []);
    assert.deepEqual([owner.home.read("db/a"), client.home.read("db/a")], ["edited\n", "edited\n"]);
    const [keyFile] = fs.readdirSync(owner.home.path("state/keys", chainId));
    assert.match(
      client.attempt(`cat ${owner.home.path("state/keys", chainId, keyFile)}`).stderr,
      /Permission denied/,
    );
    assert.equal(client.must(`find ${db} -writable`), "");
    assert.equal(owner.home.run("find", [db, "!", "-uid", String(SERVICE)]).stdout, "");

    fs.chmodSync(owner.home.dir, 0o755);
    const connect = `node -e 'net.connect("${socket}").on("error", (error) => console.log(error.code)).end()'`;
    assert.equal(userOf(world, STRANGER, STRANGER).must(connect), "EACCES\n");
    service.kill("SIGTERM");
    assert.equal((await service.ended).status, 0);
    assert.ok(!fs.existsSync(socket));
  },
);

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Starts an sshd for the current user, whose sessions get the world's environment. */
async function startSshd(world) {
  const place = world.place(world.freshPath("ssh")).write({ config: "" });
  for (const name of ["host", "user"]) place.run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", name]);
  const port = await freePort();
  const settings = Object.entries(world.env).map(([name, value]) => `${name}='${value}'`);
  place.write({
    known: `[127.0.0.1]:${port} ${place.read("host.pub")}`,
    config: `ListenAddress 127.0.0.1:${port}\nHostKey ${place.path("host")}\nAuthorizedKeysFile ${place.path("user.pub")}
      PidFile none\nStrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nUsePAM no\nPermitUserRC no
      SetEnv HOME=${world.env.HOME}\nForceCommand env ${settings.join(" ")} sh -c "$SSH_ORIGINAL_COMMAND"\n`,
  });
  const command = [which("sshd"), "-D", "-e", "-f", place.path("config")];
  // As root, sshd insists on a directory that its package makes only at boot. It gets one in a /run of its own.
  if (process.getuid() === 0 && !fs.existsSync("/run/sshd"))
    command.unshift(
      "unshare",
      "--mount",
      "sh",
      "-ec",
      'mount -t tmpfs none /run; mkdir -m 755 /run/sshd; exec "$@"',
      "sh",
    );
  const sshd = place.start(command[0], command.slice(1));
  let log = "";
  sshd.stderr.on("data", (chunk) => (log += chunk));
  await until(() => (assert.equal(sshd.exitCode, null, log), log.includes("listening")), "sshd");
  const options = `-o IdentitiesOnly=yes -o IdentityAgent=none -o BatchMode=yes -o UserKnownHostsFile=${place.path("known")} -o KexAlgorithms=curve25519-sha256`;
  return {
    port,
    command: `ssh -F /dev/null -i ${place.path("user")} ${options}`,
    logins: () => log.split("Accepted publickey").length - 1,
  };
}

test.needs("sshd", which("sshd"), "SSH reaches an authority, and a Git remote", async (world) => {
  const repo = world.repository();
  const service = world.place(world.freshPath("the service's db"));
  repo.git("clone", "--quiet", "--bare", ".", service.dir);
  await world.initialise(service);
  const { port, command, logins } = await startSshd(world);
  world.env.GIT_SSH_COMMAND = command;
  const host = `ssh://${userInfo().username}@127.0.0.1:${port}`;
  const client = await clientOf(service, host + service.dir);
  await Promise.all([
    client.land({ "src/a.txt": "over ssh\n" }),
    client.land({ big: "x".repeat(3_000_000) }),
  ]);
  assert.deepEqual([service.trusted("src/a.txt"), client.read("src/a.txt")], ["over ssh\n", "over ssh\n"]);
  await until(() => logins() > 0, "the log of sshd");
  assert.equal(logins(), 1);
  const { stdout } = await client.start("git", ["awbs", "view", "create", "--write", "lib", "--json"], {
    env: { AWBS_HOME: client.home },
  }).ended;
  assert.equal(JSON.parse(stdout).entryHash, (await service.db.verifyLedger({ deep: true })).entryHash);

  const astray = await clientOf(service, `${host}/no/such/directory`);
  assert.match(
    (await refusal("E_AUTHORITY_UNAVAILABLE", astray.db.createView({ write: ["src"] }))).message,
    /no\/such\/directory/,
  );

  const bare = world.place(world.freshPath("the remote"));
  repo.git("init", "--quiet", "--bare", bare.dir);
  const db = await service.open();
  await db.sync({ remote: host + bare.dir });
  await db.openTask({ goal: "Write through SSH" });
  assert.equal(ledgerOf(bare), ledgerOf(service));
  repo.git("remote", "add", "origin", host + bare.dir);
  const member = await repo.open({ home: world.freshPath("home") });
  await member.join({ trust: service.chainId, noHooks: true });
  assert.equal(repo.read("src/a.txt"), "over ssh\n");
});
