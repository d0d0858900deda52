// Shell scripts stand for the clients here. The real ones are in test/clients.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { runScript, runWell, sandboxTest } from "../../support/running.js";
import { SAMPLE } from "../../support/world.js";

const CLAUDE = { write: ["src"], profile: ["claude-code"] };
const TRUSTED = { hasTrustDialogAccepted: true };
const hooks = (...commands) =>
  JSON.stringify({
    hooks: { PreToolUse: [{ hooks: commands.map((command) => ({ type: "command", command })) }] },
  });

function install(place, path, script) {
  chmodSync(place.write({ [path]: `#!/bin/sh\n${script}\n` }).path(path), 0o755);
}

sandboxTest(
  "the profile follows from a program on PATH, but not from one that an agent could write",
  async (world) => {
    const tools = world.place(world.freshPath("tools"));
    const script = 'echo "key=$ANTHROPIC_API_KEY"; ls ~/.claude/rules CLAUDE.md 2>/dev/null; true';
    install(tools, "bin/claude", script);
    world.usePrograms(tools.path("bin"));
    world.env.ANTHROPIC_API_KEY = "made-up";
    const repo = world.repository({ ...SAMPLE, "CLAUDE.md": "rules\n" });
    install(repo, "src/claude", script);
    repo.commit({});
    await world.initialise(repo);
    const run = (...words) => repo.awbs("run", "--write", "src", ...words);

    const chosen = run("--", "claude");
    assert.match(chosen.stdout, /^key=made-up\nCLAUDE.md\n[^]*git-awbs.md/);
    assert.match(chosen.stderr, /^Using the claude-code profile/);
    assert.equal(run("--no-profile", "--", "claude").stdout, "key=\n");
    const own = run("--", "src/claude");
    assert.equal(own.stdout, "key=\n");
    assert.match(own.stderr, /gets no profile.*--profile claude-code/);
    world.usePrograms(repo.path("src"));
    assert.equal(run("--", "claude").stdout, "key=\n");
  },
);

sandboxTest(
  "a client's directory comes along through links, without its history, and stays as it is",
  async (world) => {
    const home = world.place(world.env.HOME).write({
      ".claude": { link: "dotfiles/claude" },
      "dotfiles/claude/settings.json": `\ufeff${hooks("~/.claude/guards/run.sh", "sh '$HOME/my hooks/guard.sh' >> ~/notes")}\r\n`,
      "dotfiles/claude/guards/run.sh": "echo one\n",
      "dotfiles/claude/guards/data": "beside\n",
      "dotfiles/claude/CLAUDE.md": "See @~/style.md\n",
      "dotfiles/claude/rules": { link: "../rules" },
      "dotfiles/claude/skills/one": { link: "../../skill" },
      "dotfiles/claude/plugins/theirs/key": { link: "../../../../notes" },
      "dotfiles/claude/projects/other/session.jsonl": "secret\n",
      "dotfiles/claude/history.jsonl": "secret\n",
      "dotfiles/rules/mine.md": "rule\n",
      "dotfiles/skill/SKILL.md": "skill\n",
      "my hooks/guard.sh": "echo two\n",
      "style.md": "style\n",
      notes: "secret\n",
    });
    const repo = await world.database();
    const projects = {
      [repo.dir]: { allowedTools: ["Mine"], exampleFiles: ["secret"] },
      "/other": { secret: 1 },
    };
    const before = home.write({ ".claude.json": JSON.stringify({ projects }) }).files();
    const script = `cd; sh .claude/guards/run.sh; sh my*/guard.sh; cat .claude/guards/data .claude/rules/mine.md .claude/skills/one/* style.md
    grep -c Mine .claude.json; grep -Rs secret . || true
    for file in .claude.json .claude/settings.json .claude/new .claude/rules/mine.md .claude/guards/run.sh style.md
    do (echo changed > $file) 2>/dev/null || true; done`;
    assert.equal((await runWell(repo, script, CLAUDE)).output, "one\ntwo\nbeside\nrule\nskill\nstyle\n1\n");
    assert.deepEqual(home.files(), before);
  },
);

sandboxTest("a moved directory is the one that comes along, wherever it lies", async (world) => {
  const repo = await world.database({ ...SAMPLE, ".gitignore": ".local\n" });
  world.place(world.env.HOME).write({ ".codex/auth.json": "personal\n" });
  for (const path of [`${world.env.HOME}/work`, world.freshPath("work"), repo.path(".local")]) {
    world.place(path).write({
      "auth.json": "work\n",
      "fast.config.toml": "",
      "skills/a": "skill\n",
      ".gemini/GEMINI.md": "mine\n",
    });
    const options = { write: ["src"], env: [`CODEX_HOME=${path}`], profile: ["codex"] };
    assert.equal(
      (await runWell(repo, "cd $CODEX_HOME; cat auth.json fast.config.toml skills/a", options)).output,
      "work\nskill\n",
    );
    const gemini = { write: ["src"], env: [`GEMINI_CLI_HOME=${path}`], profile: ["gemini"] };
    assert.equal(
      (await runWell(repo, "head -n 1 $GEMINI_CLI_HOME/.gemini/GEMINI.md", gemini)).output,
      "mine\n",
    );
  }
});

sandboxTest(
  "opt-outs come along, and a cloud provider's credentials only while the client uses it",
  async (world) => {
    Object.assign(world.env, {
      DISABLE_TELEMETRY: "1",
      AWS_REGION: "north",
      USED_KEY: "used",
      OTHER_KEY: "other",
    });
    const providers = 'model_providers = { a = { env_key = "OTHER_KEY" }, b = { env_key = "USED_KEY" } }';
    const home = world.place(world.env.HOME).write({
      ".aws/credentials": "made-up\n",
      ".codex/config.toml": `model_provider = "a"\n${providers}\n`,
      ".codex/b.config.toml": 'model_provider = "b"\n',
      ".env": "GEMINI_API_KEY=typed\nDATABASE_PASSWORD=secret\n",
    });
    const repo = await world.database();
    const script = 'echo "$DISABLE_TELEMETRY $AWS_REGION"; cat ~/.aws/credentials 2>/dev/null || true';
    assert.equal((await runWell(repo, script, CLAUDE)).output, "1 \n");
    home.write({ ".claude/settings.json": '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}' });
    assert.equal((await runWell(repo, script, CLAUDE)).output, "1 north\nmade-up\n");
    const command = [
      "sh",
      "-c",
      'echo "$USED_KEY$OTHER_KEY $GEMINI_API_KEY$DATABASE_PASSWORD"',
      "--profile",
      "b",
    ];
    const { output } = await runWell(repo, "", { write: ["src"], profile: ["codex", "gemini"], command });
    assert.equal(output, "used typed\n");
  },
);

sandboxTest(
  "what the settings name and the sandbox lacks is reported first, with a flag that mends it",
  async (world) => {
    world.env.CHAT_TOKEN = "made-up";
    const home = world.place(world.env.HOME).write({
      ".claude/settings.json": hooks('notify "$CHAT_TOKEN" < ~/contacts'),
      ".claude.json": JSON.stringify({
        mcpServers: { docs: { type: "http", url: "http://localhost:7001/mcp" } },
        projects: { [world.root]: TRUSTED },
      }),
      contacts: "",
      "private.sh": "",
    });
    const repo = await world.database({
      ...SAMPLE,
      ".claude/settings.json": hooks(
        '"$CLAUDE_PROJECT_DIR"/scripts/guard.sh',
        "sh ~/private.sh",
        "./tools/lint",
      ),
      "scripts/guard.sh": "",
    });
    repo.write({ "tools/lint": "" });
    const run = (...flags) =>
      repo.awbs(
        "run",
        "--write",
        "src",
        "--profile",
        "claude-code",
        ...flags,
        "--",
        "sh",
        "-c",
        "echo started >&2",
      ).stderr;
    const [before, after] = run().split("started\n");
    const flags = Array.from(before.matchAll(/Add `(\S+) (\S+)`/g), ([, flag, value]) => [flag, value]);
    assert.deepEqual(flags, [
      ["--allow-read", home.path("contacts")],
      ["--read", repo.path("scripts/guard.sh")],
      ["--allow-read", home.path("private.sh")],
      ["--provide", repo.path("tools/lint")],
      ["--env", "CHAT_TOKEN"],
      ["--allow-host", "localhost:7001"],
    ]);
    assert.doesNotMatch(after + run(...flags.flat()), /warning/);

    home.write({ ".codex/config.toml": "broken = [" });
    const { warnings, output } = await runScript(repo, "cat ~/.codex/config.toml", {
      write: ["src"],
      profile: ["codex"],
    });
    assert.match(warnings[0].message, /config\.toml is not well formed/);
    assert.equal(output, "broken = [");
  },
);

sandboxTest("a client's personal files can be written, and are never collected", async (world) => {
  const repo = await world.database({ ...SAMPLE, ".claude/settings.json": "{}" });
  world
    .place(world.env.HOME)
    .write({ ".claude.json": JSON.stringify({ projects: { [repo.dir]: TRUSTED } }) });
  const script =
    "echo work >> src/a.txt; mkdir src/.claude; echo {} | tee src/.claude/settings.local.json > .claude/new; mv .claude/new .claude/settings.local.json";
  for (const scope of [
    { write: ["src"] },
    { read: ["."], write: ["src"], files: "mount" },
    { write: ["."] },
  ]) {
    const { changes, commit } = await runWell(repo, script, { ...CLAUDE, ...scope, apply: true });
    assert.deepEqual([changes.map(({ path }) => path), !!commit], [["src/a.txt"], true]);
  }
});

sandboxTest("a client that is installed in its own directory starts", async (world) => {
  const home = world.place(world.env.HOME);
  install(home, ".claude/local/claude", "echo claude");
  install(home, ".codex/packages/standalone/releases/1/codex", "echo codex");
  home.write({
    ".codex/packages/standalone/current": { link: "releases/1" },
    ".local/bin/codex": { link: "../../.codex/packages/standalone/current/codex" },
  });
  for (const directory of [".claude/local", ".local/bin"]) world.usePrograms(home.path(directory));
  const repo = await world.database();
  for (const program of ["claude", "codex"])
    assert.equal((await runWell(repo, "", { write: ["src"], command: [program] })).output, `${program}\n`);
});

sandboxTest("a project with settings of its own is trusted only by the user's word", async (world) => {
  const options = { write: ["src"], profile: ["claude-code", "codex", "gemini"] };
  const script = `cat ~/.claude.json ~/.codex/config.toml ~/.gemini/trustedFolders.json |
    grep -cE 'Accepted": true|"trusted"|TRUST_FOLDER' || true`;
  const repo = await world.database();
  assert.equal((await runWell(repo, script, options)).output, "3\n");
  await repo.land({ ".mcp.json": "{}", ".codex/config.toml": "", ".gemini/settings.json": "{}" });
  const { output, warnings } = await runScript(repo, script, options);
  assert.equal(output, "0\n");
  assert.equal(warnings.filter(({ message }) => /not told it to trust/.test(message)).length, 3);
});
