// Types the tutorial's commands, and compares what they print with what the page shows.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROJECT, which } from "../support/programs.js";
import { follow } from "../support/recipes.js";
import { test } from "../support/suite.js";

const ID = /\b[0-9a-f]{8}[0-9a-f-]*\b/g;
const read = (page) => readFileSync(join(PROJECT, page), "utf8");

/** Without what differs from one reader to the next: ids, times, and which agent is installed. */
const comparable = (output) =>
  output
    .replace(ID, "ID")
    .replace(/\b\d{4}-\d\d-\d\d\b| +\d+s +/g, " TIME ")
    .replace(/^ {2}(# Start an agent|git awbs run).*\n/gm, "");

test.needs("bwrap", which("bwrap"), "the tutorial prints what it shows", (world) => {
  delete world.env.AWBS_HOME;
  const [setup, ...sessions] = Array.from(
    read("docs/tutorial.md").matchAll(/^```(?:sh|console)\n([^]*?)^```$/gm),
    ([, block]) => block,
  );
  follow(world.place(world.env.HOME), setup);
  const repo = world.place(join(world.env.HOME, "greeter"));
  const realIds = new Map();
  for (const [, line, shown] of sessions.join("").matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
    const typed = line.replace(ID, (id) => realIds.get(id));
    const printed = repo
      .run("sh", ["-c", `exec 2>&1; ${typed}`])
      .stdout.replaceAll(world.env.HOME, "/home/me");
    assert.equal(comparable(printed), comparable(shown), line);
    const ids = printed.match(ID);
    for (const [at, id] of (shown.match(ID) ?? []).entries()) realIds.set(id, ids[at]);
  }
});

test.needs("bwrap", which("bwrap"), "the demonstration catches two clashing changes", (world) => {
  const { status, stdout, stderr } = world
    .place()
    .run(process.execPath, [join(PROJECT, "scripts/demo.js"), world.repository().dir]);
  assert.equal(status, 0, stdout + stderr);
  assert.match(stdout, /E_CHECK_FAILED[^]*Checks passed: test[^]*No findings/);
});

test("every link in the manual leads to a page and a heading", () => {
  const pages = [
    "README.md",
    "CHANGELOG.md",
    ...readdirSync(join(PROJECT, "docs"))
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ];
  const anchorsOf = (page) =>
    read(page)
      .match(/(?<=^#+ ).*/gm)
      .map((heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
  const broken = pages.flatMap((page) =>
    Array.from(read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)).flatMap(
      ([link, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        const leads = existsSync(join(PROJECT, target)) && (!anchor || anchorsOf(target).includes(anchor));
        return leads ? [] : [`${page}: ${link}`];
      },
    ),
  );
  assert.deepEqual(broken, []);
});
