import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { PROJECT } from "../support/programs.js";
import { test } from "../support/suite.js";
import { claude, CLIENTS } from "./support/clients.js";
import { openDesk } from "./support/desk.js";

test("the README's first example lands each agent's edit", async (world) => {
  const [, example] = /```bash\ngit awbs init\n([^]*?)```/.exec(readFileSync(`${PROJECT}/README.md`, "utf8"));
  const files = ["packages/a/index.js", "packages/b/index.js"];
  const { model, repo } = await openDesk(
    world,
    claude,
    Object.fromEntries(files.map((file) => [file, "var x;\n"])),
  );
  const tools = world.place(world.freshPath("tools")).write({ "bin/pnpm": { executable: "#!/bin/sh\n" } });
  world.usePrograms(tools.path("bin"));
  // The model takes its script from the prompt, so each package's prompt names one.
  for (const file of files)
    model.script(claude.read(repo.path(file)), claude.edit(repo.path(file), "var", "let"));
  const scripted = example
    .replace("; do\n", "; do\nn=$((${n:--1} + 1))\n")
    .replace('in $package"', 'in $package. Follow script $n."');
  const { stdout, stderr } = await repo.start("bash", ["-c", scripted], { stdio: ["ignore", "pipe", "pipe"] })
    .ended;
  for (const file of files) assert.equal(repo.read(file), "let x;\n", stdout + stderr);
  assert.doesNotMatch(stderr, /^(warning|error):/m);
});

for (const client of CLIENTS) {
  const { program } = client;

  test(`${program} reads, edits, runs a command, calls our tools and lands its work`, async (world) => {
    const { model, repo, settings, run } = await openDesk(world, client, {
      [client.instructions]: "The project's rule.\n",
      "src/a.txt": "first draft\n",
    });
    const before = settings.write({ [client.instructions]: "The user's rule.\n" }).files();
    const script = model.script(
      client.read(repo.path("src/a.txt")),
      client.edit(repo.path("src/a.txt"), "first draft", "second draft"),
      client.shell("echo built > src/shell.txt && git awbs status"),
      client.mcp("write", { path: "src/tool.txt", content: "by tool\n" }),
      client.mcp("status"),
      client.create(repo.path("lib/new.txt"), "outside\n"),
    );
    const { stderr } = await run(["--write", "src", "--apply", "-m", "Work"], client.command(script.prompt));
    const [read, , shell, , status, refusal] = script.results;
    assert.match(stderr, new RegExp(`Using the ${client.profile} profile`));
    assert.doesNotMatch(stderr, /^warning: (Claude Code|Codex|Gemini CLI) will not/m);
    for (const text of ["The project's rule.", "The user's rule.", "This repository is kept by git-awbs"])
      assert.ok(script.request.includes(text), text);
    assert.match(read, /first draft/);
    assert.match(shell, /writ\w+:?\s+src/i);
    assert.match(status, /src\/tool\.txt/);
    assert.match(refusal, /may not change lib\/new\.txt .*Its write scope is src\./);
    assert.equal(repo.git("show", "--format=", "--name-only"), "src/a.txt\nsrc/shell.txt\nsrc/tool.txt");
    assert.equal(repo.read("src/a.txt"), "second draft\n");
    assert.deepEqual(settings.files(), before);
  });

  test(`${program} adds nothing of its own to a mounted view that may write everything`, async (world) => {
    const { model, repo, run } = await openDesk(world, client);
    const script = model.script(
      client.shell("echo built > new.txt"),
      client.mcp("submit", { message: "Submitted" }),
    );
    await run(["--write", ".", "--files", "mount", "--no-network", "--apply"], client.command(script.prompt));
    assert.equal(
      repo.git("show", "--format=%s", "--name-only"),
      "Submitted\n\nnew.txt",
      script.results.join("\n"),
    );
  });

  test(`${program} finds the project's instructions and ours in a workspace made with --agent`, async (world) => {
    const { model, repo } = await openDesk(world, client, {
      [program === "claude" ? "AGENTS.md" : client.instructions]: "The project's rule.\n",
    });
    const workspace = await repo.view({ write: ["src"], agent: program });
    const script = model.script();
    const [, ...args] = client.command(script.prompt);
    const env = { GEMINI_CLI_TRUST_WORKSPACE: "true" };
    const { status, stderr } = await workspace.start(program, args, {
      env,
      stdio: ["ignore", "pipe", "pipe"],
    }).ended;
    assert.equal(status, 0, stderr);
    for (const text of ["The project's rule.", "This repository is kept by git-awbs"])
      assert.ok(script.request.includes(text), text);
  });
}
