// The page follows the database, and says so when it cannot.
import assert from "node:assert/strict";
import { chmodSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { pageTest, propose } from "./browser.js";

/** Puts other bytes under the id of a loose object. Returns what undoes that. */
function damage(repo, revision) {
  const oid = repo.git("rev-parse", revision);
  const file = repo.path(".git/objects", oid.slice(0, 2), oid.slice(2));
  const good = readFileSync(file);
  chmodSync(file, 0o644);
  writeFileSync(file, deflateSync("blob 4\0bad\n"));
  return () => writeFileSync(file, good);
}

pageTest("a failed check stays until one as deep passes", async (world, open) => {
  const repo = await world.database();
  await repo.land({ "src/a.txt": "landed\n" });
  await repo.land({ "src/a.txt": "later\n" });
  const { see, seeNo, press, click, assertAccessible } = await open(repo);
  await press("5");
  await see(/Verified 5 entries.*at \d/);
  // Only the deep check reads a version that is no longer the newest.
  const mendFile = damage(repo, "main^:src/a.txt");
  await click("Verify deeply");
  await see(/The deep check failed at \d/, ".banners");
  await press("7");
  await see("does not look as deep");
  await press("5");
  await see("not to be trusted");
  await seeNo("Verified");
  await see("integrity failure", ".bar");
  await assertAccessible();
  mendFile();
  await click("Verify deeply");
  await see("also every landing and file");
  await seeNo("failed");

  await press("7");
  await see("No findings");
  const mendEntry = damage(repo, "refs/awbs/ledger~3");
  await see("links and signatures failed", ".banners");
  await press("5");
  await see("not to be trusted");
  await seeNo("Verified");
  mendEntry();
  await see("Verified 5 entries");
  await seeNo("also every landing");
});

pageTest("header, banners, audit and ledger follow what does not move the ledger", async (world, open) => {
  const repo = await world.database();
  await repo.land({ "src/a.txt": "landed\n" }, { message: "Old work" });
  const { page, see, seeNo, press, click } = await open(repo);
  await press("7");
  await see("No findings");
  assert.match(await page.title(), /^repo-1 /);
  repo.commit({ "README.md": "past the ledger\n" });
  await see("commits from outside the chain", ".banners");
  await see("OUTSIDE_COMMIT");
  const remedy = await page.locator(".command").last().innerText();
  assert.equal(repo.run("sh", ["-c", remedy]).status, 0);
  await see("No findings");
  await seeNo("outside the chain");

  await press("5");
  renameSync(join(world.home, "keys"), world.freshPath("keys"));
  await see("cannot sign", ".bar");
  await see("Nothing can be signed", ".banners");
  repo.ok("ledger", "bootstrap", "--succeed");
  await see("can sign", ".bar");
  await see("Verified 1 entry");
  await seeNo("Old work");
  await click(/Older entries, in chain/, "link");
  await see("Old work", ".timeline");
});

pageTest("views follow edits and expiry, and a suspended server is waited for", async (world, open) => {
  const repo = await world.database();
  const workspace = await repo.view({ write: ["src"], label: "editor" });
  const { page, server, see, seeNo, press, assertAccessible } = await open(repo);
  await press("3");
  await see("No changes so far", ".card");
  workspace.write({ "src/a.txt": "edited\n" });
  await see(/1 change so far.*src\/a.txt/, ".card");
  await repo.view({ write: ["lib"], label: "brief", ttl: "4s" });
  await see(/brief.*expired/, ".card");
  await assertAccessible();

  server.kill("SIGSTOP");
  await see("Waiting for the server", ".banners");
  await seeNo("can sign");
  await see("editor", ".card");
  await press("1");
  await see("Loading");
  await propose(repo, "Meanwhile", { "README.md": "new\n" });
  server.kill("SIGCONT");
  await see("Meanwhile", "h1");
  await seeNo("Waiting for the server");
  await page.reload();
  await see("Meanwhile", "h1");
});
