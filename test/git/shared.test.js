import assert from "node:assert/strict";
import { chmodSync, cpSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../support/programs.js";
import { test } from "../support/suite.js";

test.needs(
  "root, to act as two users",
  process.getuid() === 0,
  "two members of a group work in one shared repository",
  (world) => {
    chmodSync(world.root, 0o777);
    // The project itself may lie where other users cannot read.
    const installed = world.place(world.freshPath("installed"));
    for (const name of ["bin", "dist/bundle", "hooks", "templates", "package.json"])
      cpSync(join(PROJECT, name), installed.path(name), { recursive: true });
    for (const name of ["libsodium", "libsodium-wrappers"])
      cpSync(join(PROJECT, "node_modules", name), installed.path("node_modules", name), { recursive: true });
    world.usePrograms(installed.path("bin"));
    world.place().git("config", "--global", "safe.directory", "*");
    const as = (uid, script) => {
      const env = { AWBS_HOME: join(world.root, `user-${uid}`) };
      const { status, stdout, stderr } = world
        .place()
        .run("sh", ["-ec", `umask 022; ${script}`], { uid, gid: 4000, env });
      assert.equal(status, 0, stderr);
      return stdout;
    };
    const agent = (name, flags = "") => `git awbs run --no-sandbox --write ${name} ${flags} -- touch ${name}`;
    as(
      4001,
      "git init -q --shared=group repo; cd repo; chmod g+w .; git commit -q --allow-empty -m Start; git awbs init",
    );
    const { chainId } = JSON.parse(as(4001, `cd repo; ${agent("kept")}; git awbs status --json`));
    cpSync(join(world.root, "user-4001/keys"), join(world.root, "user-4002/keys"), { recursive: true });
    world.place().run("chown", ["-R", "4002", "user-4002"]);

    as(
      4002,
      `cd repo; git awbs ledger verify --trust ${chainId}; git awbs view list; git awbs hooks install`,
    );
    as(4002, `cd repo; ${agent("second", "--apply")}; git awbs apply --all; git awbs view prune`);
    assert.equal(as(4001, `cd repo; ${agent("first", "--apply")}; git ls-files`), "first\nkept\nsecond\n");
  },
);
