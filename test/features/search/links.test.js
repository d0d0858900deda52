import assert from "node:assert/strict";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const FILES = {
  "web/tsconfig.json":
    '{ // aliases\n"compilerOptions": { "paths": { "@/*": ["./src/*"], "conf": ["./src/settings.ts"] } } }',
  "web/src/main.ts":
    'import { a } from "./util.js";\nimport "@/ui";\nconst c = require("conf");\nimport("kit");\nimport x from "react";\nimport "./gone";\n// import "./dead";\nconst s = "import \'./dead\'";\n',
  "web/src/util.ts": 'export * from "./settings";\n',
  "web/src/ui/index.tsx": "",
  "web/src/settings.ts": "",
  "web/src/dead.ts": "",
  "kit/package.json": '{ "name": "kit", "main": "dist/index.js" }',
  "kit/src/index.ts": "",
  "py/app/__init__.py": "",
  "py/app/json.py": "",
  "py/app/run.py":
    '"""import app.json"""\nimport json, app.db.core as core\nfrom . import (\n  helpers,\n  VERSION,\n)\n',
  "py/app/helpers.py": "",
  "py/app/db/core.py": "",
  "go/go.mod": "module example.test/shop\n",
  "go/main.go": 'package main\nimport (\n\t"fmt"\n\tc "example.test/shop/cart"\n)\n',
  "go/cart/total.go": "package cart\n",
  "go/cart/total_test.go": "package cart\n",
  "rs/Cargo.toml": '[package]\nname = "my-lib"\n',
  "rs/src/lib.rs": "mod net;\npub mod store;\n",
  "rs/src/store.rs": "use crate::net::{self, tcp::Socket};\nuse std::io;\n",
  "rs/src/net/mod.rs": "pub mod tcp;\n",
  "rs/src/net/tcp.rs": "",
  "rs/tests/all.rs": "use my_lib::store::Item;\n",
  "java/org/shop/Main.java":
    "import static org.shop.cart.Cart.total;\nimport org.shop.tax.*;\nimport java.util.List;\n",
  "java/org/shop/cart/Cart.java": "",
  "java/org/shop/tax/Rate.java": "",
  "c/src/main.c": '#include "own.h"\n#include <shop/api.h>\n#include <stdio.h>\n/* #include "dead.h" */\n',
  "c/src/own.h": "",
  "c/include/shop/api.h": "",
  "notes/start.md":
    "[one](My%20Page.md#top) [web](https://example.test) [top](#start)\n[[林黛玉|her]] ![pic](../pic.png) `[[code]]`\n[two][ref] [[Nobody]]\n\n[ref]: /web/src/main.ts\n",
  "notes/My Page.md": "",
  "people/林黛玉.md": "",
  "pic.png": "",
};

/** For each file, what it links to and what is not resolved. */
const EXPECTED = {
  "web/src/main.ts": [
    ["web/src/util.ts", "web/src/ui/index.tsx", "web/src/settings.ts", "kit/src/index.ts"],
    ["react", "./gone"],
  ],
  "py/app/run.py": [["py/app/db/core.py", "py/app/helpers.py", "py/app/__init__.py"], ["json"]],
  "go/main.go": [["go/cart/total.go"], ["fmt"]],
  "rs/src/lib.rs": [["rs/src/net/mod.rs", "rs/src/store.rs"], []],
  "rs/src/store.rs": [["rs/src/net/mod.rs", "rs/src/net/tcp.rs"], ["std::io"]],
  "rs/tests/all.rs": [["rs/src/store.rs"], []],
  "java/org/shop/Main.java": [
    ["java/org/shop/cart/Cart.java", "java/org/shop/tax/Rate.java"],
    ["java.util.List"],
  ],
  "c/src/main.c": [["c/src/own.h", "c/include/shop/api.h"], ["<stdio.h>"]],
  "notes/start.md": [["notes/My Page.md", "people/林黛玉.md", "pic.png", "web/src/main.ts"], ["Nobody"]],
};

const pathsOf = (links) => links.map(({ path }) => path);

test("links are resolved in each language, and each is found from its other end", async (world) => {
  const repo = await world.database(FILES);
  for (const [path, expected] of Object.entries(EXPECTED)) {
    const { links, unresolved } = await repo.db.links({ path });
    assert.deepEqual([pathsOf(links), unresolved.map(({ target }) => target)], expected);
    for (const { path: target, line } of links) {
      const { linkedFrom } = await repo.db.links({ path: target });
      assert.deepEqual(
        linkedFrom.find((link) => link.path === path),
        { path, line },
        target,
      );
    }
  }
  assert.deepEqual(repo.ok("index", "links", "web/src/dead.ts").linkedFrom, []);
});

test("a link to a hidden file looks like a link to no file", async (world) => {
  const repo = await world.database(FILES);
  const place = await repo.view({ write: ["web"], hide: ["util.ts"] });
  place.write({ "web/src/new.ts": 'import "./main";\n' });
  const ofCommand = place.ok("index", "links", "web/src/main.ts");
  const ofAgent = await repo.db.listWorkspaceLinks({ workspace: place.dir, path: "web/src/main.ts" });
  for (const { unresolved } of [ofCommand, ofAgent]) {
    const reasons = Object.fromEntries(unresolved.map(({ target, reason }) => [target, reason]));
    assert.deepEqual([reasons["./util.js"], reasons.kit], [reasons["./gone"], reasons.react]);
  }
  assert.deepEqual([pathsOf(ofCommand.linkedFrom), pathsOf(ofAgent.linkedFrom)], [[], ["web/src/new.ts"]]);
  assert.equal(place.json("index", "links", "web/src/util.ts").error.code, "E_NOT_FOUND");
});

test("--read-linked puts a file's neighbours in the contract, and goes through no hidden file", async (world) => {
  const repo = await world.database(FILES);
  const readBy = async (options) => (await repo.db.createView({ ...options, dryRun: true })).scope.read;
  const around = ["web/src/main.ts", "web/src/settings.ts", "web/src/util.ts"];
  assert.deepEqual(await readBy({ readLinked: ["web/src/util.ts"] }), around);
  assert.deepEqual(await readBy({ readLinked: ["web/src/util.ts"], depth: 2 }), [
    "notes/start.md",
    ...around,
  ]);
  assert.deepEqual(
    await readBy({ readLinked: ["web/src/util.ts"], depth: 2, hide: ["main.ts"] }),
    around.slice(1),
  );
  assert.deepEqual(
    repo.at("web").ok("view", "create", "--read-linked", "src/util.ts", "--dry-run").scope.read,
    around,
  );
  await refusal("E_USAGE", readBy({ read: ["web"], depth: 2 }));
});
