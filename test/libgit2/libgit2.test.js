// A libgit2 client reads what we store, and, since it runs no hooks, commits past them.
import assert from "node:assert/strict";
import nodegit from "nodegit";
import { findingCodes } from "../support/hooks.js";
import { test } from "../support/suite.js";

const { Note, Reference, Repository, Signature } = nodegit;

test("libgit2 reads the refs, the notes and the signatures", async (world) => {
  const repo = await world.database();
  const { commit, changesetId } = await repo.land({ "src/a.txt": "landed\n" });
  const { view } = await repo.view({ write: ["src"] });
  const client = await Repository.open(repo.dir);
  const target = (name) => Reference.nameToId(client, name);

  const trusted = await client.getCommit(await target("refs/awbs/trusted"));
  assert.equal(trusted.sha(), commit);
  assert.equal((await (await trusted.getEntry("src/a.txt")).getBlob()).toString(), "landed\n");
  const contract = await client.getBlob(await target(`refs/awbs/views/${view.viewId}`));
  assert.equal(JSON.parse(contract.toString()).baseCommit, commit);
  assert.match((await Note.read(client, "refs/notes/awbs", trusted.id())).message(), new RegExp(changesetId));

  const entry = await client.getCommit(await target("refs/awbs/ledger"));
  assert.match(entry.message(), /^awbs entry 3: view-create/);
  const { allowedSigners } = await repo.db.exportKey({ allowedSigners: true });
  for (const signed of [entry, trusted]) {
    const { signature, signedData } = await signed.getSignature("gpgsig");
    const files = world.place().write({ signers: allowedSigners, signature });
    const verify = (input) =>
      files.run("ssh-keygen", "-Y verify -f signers -I awbs -n git -s signature".split(" "), { input })
        .status;
    assert.equal(verify(signedData), 0);
    assert.notEqual(verify(`${signedData}changed`), 0);
  }
});

test("a libgit2 commit passes the hooks, and the audit reports it", async (world) => {
  const repo = await world.database();
  const client = await Repository.open(repo.dir);
  repo.write({ "src/a.txt": "outside\n" });
  const author = Signature.now("Tester", "tester@example.invalid");
  const outside = (await client.createCommitOnHead(["src/a.txt"], author, author, "Past the hooks")).tostrS();
  assert.equal(repo.git("rev-parse", "main"), outside);

  const { findings } = repo.json("db", "audit");
  assert.deepEqual(
    findings.map(({ code }) => code),
    ["OUTSIDE_COMMIT"],
  );
  assert.ok(findings[0].message.includes(outside.slice(0, 12)));
  assert.equal((await repo.view({ read: ["src"] })).read("src/a.txt"), "a\n");
  await repo.db.adopt({ revision: "main" });
  assert.deepEqual(await findingCodes(repo), []);
});
