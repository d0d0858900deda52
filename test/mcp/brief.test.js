import assert from "node:assert/strict";
import { mcp } from "../support/mcp.js";
import { test } from "../support/suite.js";

const BRIEF_BYTES = 3200;
const PICTURE = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
const TEXT = Array.from(
  { length: 300 },
  (_, line) => `"line" ${line} of the walrus ${"海象".repeat(30)}\n`,
).join("");
const PATHS = Array.from(
  { length: 150 },
  (_, number) => `book/part ${number % 3}/a chapter with a long name ${number}.md`,
);

test("lists are brief by default, go on where they stopped, and give detail on request", async (world) => {
  const repo = await world.database(
    Object.fromEntries(PATHS.map((path) => [path, `${"The walrus again. ".repeat(30)}\n`])),
  );
  await repo.db.setSummaries({
    summaries: PATHS.map((path) => ({ path, text: "关于海象的一章".repeat(50) })),
  });
  await Promise.all(PATHS.slice(0, 25).map((path) => repo.db.openTask({ goal: path.repeat(9) })));
  const place = await repo.view({ read: ["book"] });
  const [host, agent] = await Promise.all([mcp(repo, "--controller"), mcp(repo, "--workspace", place.dir)]);
  for (const [server, name, input] of [
    [host, "query", { grep: "walrus" }],
    [host, "find", { text: "walrus" }],
    [host, "log", {}],
    [agent, "find", { text: "walrus" }],
    [agent, "tree", { depth: 3 }],
  ]) {
    const { content, structuredContent } = await server.raw(name, input);
    assert.ok(
      structuredContent.entries.length >= 3 && Buffer.byteLength(content[0].text) <= BRIEF_BYTES,
      content[0].text,
    );
  }
  const { entries, omitted } = await agent.call("tree", { depth: 3 });
  assert.deepEqual(
    [entries.filter(({ kind }) => kind === "directory").length, entries.length + omitted],
    [4, 154],
  );

  const page = await host.call("query", { kind: "file" });
  const next = await host.call("query", { kind: "file", cursor: page.nextCursor, limit: 2, detail: true });
  const all = (await repo.db.query({ kind: "file" })).entries;
  assert.deepEqual(next.entries, all.slice(page.entries.length, page.entries.length + 2));
});

test("read sends text as text and ends at a line, and sends an image as an image", async (world) => {
  const repo = await world.database({ "long.txt": TEXT, "pic.png": PICTURE });
  const { dir } = await repo.view({ read: ["."] });
  for (const server of await Promise.all([mcp(repo, "--controller"), mcp(repo, "--workspace", dir)])) {
    const parts = [];
    for (let startLine = 1; startLine !== null;) {
      const { content } = await server.raw("read", { path: "long.txt", startLine });
      parts.push(content[0].text);
      startLine = JSON.parse(content[1].text).nextLine;
    }
    assert.ok(parts.length > 2 && parts.every((part) => part.endsWith("\n")));
    assert.equal(parts.join(""), TEXT);
    const { content } = await server.raw("read", { path: "pic.png" });
    assert.deepEqual(content[0], { type: "image", mimeType: "image/png", data: PICTURE.toString("base64") });
  }
});
