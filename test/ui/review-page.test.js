import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { browse, CHROMIUM, startPage } from "../support/review-page.js";
import { assertFits } from "../support/schemas.js";
import { test } from "../support/suite.js";
import { SAMPLE } from "../support/world.js";

const svg = (width) => `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="9"/>\n`;

async function propose(repo, files, message, view = {}) {
  const workspace = (await repo.view({ read: ["docs"], write: ["src"], isolation: "file", ...view })).write(
    files,
  );
  return { workspace, ...(await repo.db.collect({ workspace: workspace.dir, message })) };
}

async function post(url, name, secret, options = {}, headers = {}) {
  const sent = request(`${url.origin}/api/${name}`, {
    method: "POST",
    headers: { origin: url.origin, authorization: `Bearer ${secret}`, ...headers },
  });
  const [response] = await once(sent.end(JSON.stringify(options)), "response");
  return { status: response.statusCode, body: JSON.parse(await text(response)) };
}

const tokenOf = (url) => url.hash.slice("#token=".length);
const admit = async (url) => (await post(url, "session", tokenOf(url))).body.session;

test("the server needs its token once, and checks Host and Origin", async (world) => {
  const repo = await world.database();
  const { changesetId, workspace } = await propose(repo, { "src/a.txt": "new\n" });
  assert.equal(workspace.json("ui").error.code, "E_UNAUTHORIZED");
  const { server, url } = await startPage(repo);
  assertFits("results/ui.json", { ok: true, url: url.href });
  assert.equal(url.hostname, "127.0.0.1");
  assert.equal(repo.json("ui", "--port", url.port).error.code, "E_IO");
  assert.equal((await post(url, "session", "wrong")).status, 403);
  const session = await admit(url);
  const statusOf = async (...call) => (await post(url, ...call)).status;
  assert.equal(await statusOf("session", tokenOf(url)), 403);
  assert.equal(await statusOf("status", tokenOf(url)), 403);
  assert.equal(await statusOf("status", session), 200);
  const renamed = `example.invalid:${url.port}`;
  for (const headers of [
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { host: renamed, origin: `http://${renamed}` },
  ])
    assert.equal(await statusOf("apply", session, { changesetId }, headers), 403);
  assert.equal(await statusOf("createView", session, { write: ["."] }), 404);
  assert.equal(await statusOf("apply", session, { changesetId: changesetId.slice(0, 12) }), 400);
  assert.equal(await statusOf("apply", session, { workspace: workspace.dir }), 400);
  assert.equal(repo.trusted("src/a.txt"), "a\n");
  server.kill("SIGINT");
  assert.equal((await server.ended).status, 0);
});

test("during a session the page signs only with the controller token", async (world) => {
  const repo = await world.database();
  const { changesetId } = await propose(repo, { "src/a.txt": "new\n" });
  const controllerToken = "a token for the controller";
  await repo.db.startSession({ recoverySecret: "a long recovery secret", controllerToken });
  world.onDispose(() => repo.db.stopSession({ controllerToken }));
  const apply = async ({ url }) => (await post(url, "apply", await admit(url), { changesetId })).body;
  assert.equal((await apply(await startPage(repo))).error.code, "E_UNAUTHORIZED");
  assert.equal((await apply(await startPage(repo, controllerToken))).checkout, "updated");
});

test.needs("chromium", CHROMIUM, "a browser reviews, applies, approves and rejects", async (world) => {
  const repo = await world.database({ ...SAMPLE, "src/logo.svg": svg(10) });
  const { page, errors } = await browse(world, (await startPage(repo)).url);
  const see = (words, within = "main") => page.locator(within).getByText(words).first().waitFor();
  const press = (key) => page.keyboard.press(key);
  await see("Nothing to review");

  const markup = "<img src=x onerror=document.title=1>";
  const files = {
    "src/a.txt": `${markup}\u202e\n`,
    "src/logo.svg": svg(20),
    [`src/z${markup}\u001b`]: "z\n",
  };
  const { workspace } = await propose(repo, files, markup);
  await see(`${markup}\\u202e`, ".text.added");
  await see(`z${markup}\\u001b`, ".files");
  assert.equal(await page.locator("main img").count(), 0);
  await press("j");
  await page.locator(".sides img").last().waitFor();
  const widths = (images) =>
    Promise.all(images.map((image) => image.decode().then(() => image.naturalWidth)));
  assert.deepEqual(await page.locator(".sides img").evaluateAll(widths), [10, 20]);

  // The agent goes on working while the reviewer decides. What lands is what was shown.
  await press("a");
  await repo.db.collect({ workspace: workspace.write({ "src/a.txt": "unseen\n" }).dir, message: "Later" });
  await see("Later", ".queue");
  await press("Control+Enter");
  await see("Landed 3 changes");
  assert.equal(repo.read("src/a.txt"), files["src/a.txt"]);
  await page.getByRole("link", { name: "Later" }).click();
  await see("unseen", ".diff");
  assert.ok(await page.getByRole("button", { name: "Apply" }).isDisabled());
  await press("r");
  await page.getByLabel("Reason").fill("Too late");
  await page.getByRole("dialog").getByRole("button", { name: "Reject" }).click();
  await see("Nothing is pending");

  await propose(repo, { "src/b.txt": "better\n", "docs/guide.md": "mine\n" }, "Partly", { mode: "review" });
  await see("Partly", ".queue");
  await press("n");
  await see("read-only", ".reasons");
  await press("a");
  await press("Control+Enter");
  await see("Not landed: docs/guide.md");
  assert.deepEqual([repo.read("src/b.txt"), repo.read("docs/guide.md")], ["better\n", "guide\n"]);

  const many = Array.from({ length: 5000 }, (_, index) => [
    `src/many/${index + 10_000}.txt`,
    `kind ${index % 7}\n`,
  ]);
  await propose(repo, Object.fromEntries(many), "Many", { label: "bulk work" });
  await see("Many", ".queue");
  await page.reload();
  await page.getByRole("link", { name: "Many" }).click();
  await see("10000.txt", ".diff");
  assert.ok((await page.getByRole("option").count()) < 100);
  await page.getByRole("listbox").evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await see("14999.txt", ".files");
  await press("f");
  await page.keyboard.type("14321");
  await see("14321.txt", ".diff");
  await press("Escape");

  await press("2");
  await see("bulk work", ".card");
  await press("3");
  await see(/Verified \d+ entries/);
  await see("Too late", ".timeline");
  await press("/");
  await page.getByRole("searchbox", { name: "Search" }).fill("guide");
  await see("docs/guide.md", ".card");
  await press("Escape");
  repo.commit({ "README.md": "past the ledger\n" });
  await press("5");
  await see((await repo.db.audit()).findings[0].code);
  await press("3");
  await see(/Verified \d+ entries/);
  repo.rawGit("update-ref", "refs/awbs/ledger", "refs/awbs/ledger^");
  await see("E_LEDGER_REWOUND", "#trouble");
  await page.getByText(/Verified \d+ entries/).waitFor({ state: "detached" });
  const background = () => page.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
  const light = await background();
  await press("t");
  assert.notEqual(await background(), light);
  assert.deepEqual(errors, []);
});
