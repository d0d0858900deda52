import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { holdsCtrlC } from "../../dist/sandbox/typed-keys.js";
import { sandboxTest } from "../support/running.js";
import { test } from "../support/suite.js";

const [CTRL_C, CTRL_Z] = ["\x03", "\x1a"];
const PROMPT = "prompt> ";

async function until(condition, describe) {
  for (let tries = 0; !condition(); tries++) {
    assert.ok(tries < 1200, describe());
    await sleep(50);
  }
}

/** An interactive shell on a terminal. `see` waits for output that comes after what it last saw. */
async function shellIn(repo, shell = "bash --norc --noediting") {
  const child = repo.start("script", ["-qefc", `PS1='${PROMPT}' exec ${shell} -i`, "/dev/null"]);
  let unread = "";
  child.stdout.on("data", (chunk) => (unread += chunk));
  const see = async (text) => {
    await until(
      () => unread.includes(text),
      () => `no ${JSON.stringify(text)} in ${JSON.stringify(unread)}`,
    );
    unread = unread.slice(unread.indexOf(text) + text.length);
  };
  await see(PROMPT);
  return { see, type: (keys) => child.stdin.write(keys) };
}

const agent = (repo, program) => repo.land({ "src/agent.js": program });
const RUN = "git awbs run --write src --apply -- node src/agent.js";

/** It saves the first key that it gets, so it ends only if its terminal is raw again after `fg`. */
const rawAgent = (onCtrlZ) => `
  process.on("SIGCONT", () => console.log("continued"));
  process.stdin.setRawMode(true).on("data", (key) => {
    if (key[0] === 26) return ${onCtrlZ};
    fs.writeFileSync("src/a.txt", key);
    process.exit();
  });
  console.log("ready");`;

for (const [how, onCtrlZ, shell] of [
  ["its group", 'process.kill(0, "SIGTSTP")', undefined],
  ["only itself", 'process.kill(process.pid, "SIGSTOP")', "sh"],
]) {
  sandboxTest(`a command that suspends ${how} gives a prompt, and fg brings it back`, async (world) => {
    const repo = await world.database();
    await agent(repo, `const fs = require("fs");${rawAgent(onCtrlZ)}`);
    const { see, type } = await shellIn(repo, shell);
    type(`${RUN}\r`);
    await see("ready");
    for (const round of [1, 2]) {
      type(CTRL_Z);
      await see(PROMPT);
      // As with a person, the run's timers are overdue when it is continued.
      await sleep(300);
      type(`echo back-$((${round} + 1)); fg\r`);
      await see(`back-${round + 1}`);
      await see("continued");
    }
    type("k");
    await see(PROMPT);
    assert.equal(repo.trusted("src/a.txt"), "k");
  });
}

for (const [where, redirection] of [
  ["on a terminal", ""],
  ["with its output redirected", " | cat"],
]) {
  sandboxTest(`${where}, Ctrl-Z stops the command, and after Ctrl-C nothing lands`, async (world) => {
    const repo = await world.database();
    const title = `agent-${process.pid}`;
    await agent(
      repo,
      `process.title = "${title}";
      require("fs").writeFileSync("src/a.txt", "half");
      process.on("SIGINT", () => process.exit(0)).on("SIGCONT", () => console.log("continued"));
      setInterval(() => {}, 1000);
      console.log("ready");`,
    );
    const { see, type } = await shellIn(repo);
    type(`${RUN}${redirection}\r`);
    await see("ready");
    const stat = `/proc/${Number(spawnSync("pgrep", ["-x", title]).stdout)}/stat`;
    const isStopped = () => / T /.test(readFileSync(stat, "utf8"));
    type(CTRL_Z);
    await see(PROMPT);
    await until(isStopped, () => "the command still runs");
    type("bg\r");
    await see(PROMPT);
    await until(
      () => !isStopped(),
      () => "the command is still stopped",
    );
    type("fg\r");
    // The shell names the job as it brings it back. On a terminal, the output waits for that.
    await see(redirection || "continued");
    type(CTRL_C);
    await see("interrupted by SIGINT");
    assert.equal(repo.trusted("src/a.txt"), "a\n");
    assert.equal((await repo.db.listChangesets()).changesets.length, 1);
    assert.ok(!existsSync(stat));
  });
}

sandboxTest("a full-screen command that reads Ctrl-C as a key and exits 0 does not land", async (world) => {
  const repo = await world.database();
  await agent(repo, `const fs = require("fs");${rawAgent("")}`);
  const { see, type } = await shellIn(repo);
  type(`${RUN}\r`);
  await see("ready");
  type(CTRL_C);
  await see("interrupted by SIGINT");
  assert.equal(repo.trusted("src/a.txt"), "a\n");
  assert.equal((await repo.db.listChangesets()).changesets.length, 1);
});

test("Ctrl-C is known however the terminal spells it", () => {
  for (const key of ["27;5;99~", "99;5u", "99;5:1u", "99;133u", "99:67;69u", "1089::99;5u"])
    assert.ok(holdsCtrlC(`text\x1b[${key}`), key);
  // A plain c, Ctrl-Shift-C, Alt-C, Ctrl-D, and the release of a key that was pressed before the start.
  for (const key of ["99u", "99;6u", "99;3u", "100;5u", "27;5;100~", "99;5:3u"])
    assert.ok(!holdsCtrlC(`text\x1b[${key}`), key);
});

sandboxTest("on a terminal, the sandbox ends with a run that is killed", async (world) => {
  const repo = await world.database();
  const title = `agent-${process.pid}`;
  await agent(
    repo,
    `process.title = "${title}"; process.on("SIGHUP", () => {}); setInterval(() => {}, 1000); console.log("ready");`,
  );
  const { see, type } = await shellIn(repo);
  type(`sh -c 'echo $$ >${world.root}/pid; exec ${RUN.replace("git ", "git-")}'\r`);
  await see("ready");
  process.kill(Number(world.place().read("pid")), "SIGKILL");
  await until(
    () => spawnSync("pgrep", ["-x", title]).status === 1,
    () => "the command outlived its run",
  );
});
