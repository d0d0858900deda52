import assert from "node:assert/strict";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

/** Each file, and its outline as "kind name first-last", with a dot for each level below the top. */
const CASES = {
  "a.md": [
    "\ufeff---\r\ntitle: x\r\n---\r\n# One\r\n```\r\n# code\r\n```\r\nTwo *parts*\r\n---\r\ntext\r\n# 第三回 进府\r\n",
    ["heading One 4-10", ".heading Two parts 8-10", "heading 第三回 进府 11-11"],
  ],
  "a.ts": [
    "export interface Shape { area(): number }\nexport class Box {\n  size = 1;\n  grow() {\n    const local = () => 1;\n  }\n}\nexport const make = () => new Box();\ntype Id = string;\n",
    [
      "interface Shape 1-1",
      ".method area 1-1",
      "class Box 2-7",
      ".method grow 4-6",
      "function make 8-8",
      "type Id 9-9",
    ],
  ],
  "a.jsx": [
    "// 注释\nfunction App() {\n  return <p/>;\n}\nexports.run = function () {};\nconst LIMIT = 3;\n",
    ["function App 2-4", "function exports.run 5-5", "variable LIMIT 6-6"],
  ],
  "a.py": [
    "class Box:\n    @property\n    def size(self):\n        x = 1\n\nasync def run():\n    pass\n",
    ["class Box 1-4", ".method size 2-4", "function run 6-7"],
  ],
  "a.go": [
    "package a\ntype Box struct{}\nfunc (b *Box) Grow() {\n}\nfunc New() {}\n",
    ["type Box 2-2", "method Grow 3-4", "function New 5-5"],
  ],
  "a.rs": [
    "struct Box;\nimpl Grow for Box {\n    fn grow(&self) {}\n}\nmod inner { fn help() {} }\n",
    ["struct Box 1-1", "impl Box 2-4", ".method grow 3-3", "module inner 5-5", ".function help 5-5"],
  ],
  "A.java": [
    "class A {\n  int size;\n  A() {}\n  void grow() {\n  }\n}\n",
    ["class A 1-6", ".constructor A 3-3", ".method grow 4-5"],
  ],
  "a.c": [
    "#define MOST 3\nstruct box { int size; };\nint grow(struct box *b);\nstatic char *name(void)\n{\n  return 0;\n}\n",
    ["macro MOST 1-1", "struct box 2-2", "prototype grow 3-3", "function name 4-7"],
  ],
  "a.cpp": [
    "namespace n {\nclass Box {\n  void grow();\n};\n}\nvoid n::Box::grow() {}\n",
    ["module n 1-5", ".class Box 2-4", "..prototype grow 3-3", "function n::Box::grow 6-6"],
  ],
};

const FILES = Object.fromEntries(Object.entries(CASES).map(([path, [text]]) => [path, text]));

test("an outline gives headings and definitions with their lines", async (world) => {
  const repo = await world.database({ ...FILES, "a.txt": "plain\n" });
  for (const [path, [, expected]] of Object.entries(CASES)) {
    const { entries } = path === "a.py" ? repo.ok("index", "outline", path) : await repo.db.outline({ path });
    const shown = entries.map(
      ({ kind, name, level, startLine, endLine }) =>
        `${".".repeat(level - 1)}${kind} ${name} ${startLine}-${endLine}`,
    );
    assert.deepEqual(shown, expected);
  }
  await refusal("E_USAGE", repo.db.outline({ path: "a.txt" }));
  await refusal("E_NOT_FOUND", repo.db.outline({ path: "missing.md" }));
});

test("read takes a section or a symbol of the file as it is now", async (world) => {
  const repo = await world.database(FILES);
  const place = (await repo.view({ write: ["."] })).write({ "b.md": "# A\n## Use\n1\n# B\n## Use\n2\n" });
  const read = (path, part) => repo.db.readWorkspaceFile({ workspace: place.dir, path, ...part });
  const linesOf = async (path, part) =>
    read(path, part).then(({ startLine, endLine, nextLine }) => [startLine, endLine, nextLine]);
  assert.deepEqual(await linesOf("a.ts", { symbol: "Box.grow" }), [4, 6, null]);
  assert.deepEqual(await linesOf("a.ts", { symbol: "Box", maxBytes: 25 }), [2, 2, 3]);
  assert.deepEqual(await linesOf("a.go", { symbol: "Box.Grow" }), [3, 4, null]);
  assert.deepEqual(await linesOf("a.rs", { symbol: "Box" }), [1, 1, null]);
  assert.deepEqual(await linesOf("a.cpp", { symbol: "grow" }), [6, 6, null]);
  assert.deepEqual(await linesOf("a.md", { section: "第三回" }), [11, 11, null]);
  assert.equal((await read("b.md", { section: "b > use" })).text, "## Use\n2\n");
  assert.match((await refusal("E_USAGE", read("b.md", { section: "Use" }))).hint, /lines 2-3.*lines 5-6/);
  await refusal("E_NOT_FOUND", read("a.ts", { symbol: "local" }));
});
