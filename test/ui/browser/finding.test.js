// Every change can be found, and the reader's place is kept.
import assert from "node:assert/strict";
import { numbered, pageTest, propose } from "./browser.js";

const svg = (width) => `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="9"/>\n`;
const longLine = (word) => `${"word ".repeat(4000)}${word}${" word".repeat(4000)}\n`;
const FENCED = "```html\n&lt;b&gt; &amp; <i>\n```";
const MARKUP = "<img src=x onerror=document.title=1>";

const linesInSight = (page) =>
  page.locator("#diff").evaluate((diff) => {
    const { top, bottom } = diff.getBoundingClientRect();
    const isInSight = (box) => box.top >= top && box.bottom <= Math.min(bottom, innerHeight) + 1;
    return [...diff.querySelectorAll(".diff-line")]
      .filter((line) => isInSight(line.getBoundingClientRect()))
      .map((line) => line.lastChild.textContent);
  });

pageTest("small and unseen changes are marked, and users' text stays text", async (world, open) => {
  world.place().git("lfs", "install", "--skip-repo");
  const repo = await world.database({
    ".gitattributes": "*.gbk encoding=GBK\n*.csv filter=lfs -text\n",
    "long.txt": longLine("before"),
    "old-name.txt": numbered(60),
    "unseen.js": 'const one = "😀";\nlet admin;\nend();\n',
    "table.csv": "1,2\n",
    "logo.svg": svg(10),
  });
  await propose(repo, MARKUP, {
    "long.txt": longLine("after"),
    "old-name.txt": null,
    "moved.txt": numbered(60, { 50: "line fifty" }),
    "unseen.js": '\ufeffconst one = "😁";\nlet ad\u200bmin;\nend();',
    "table.csv": "1,3\n",
    "logo.svg": svg(20),
    "notes.md": `${FENCED}\n`,
    "text.gbk": Buffer.from([0xc4, 0xe3, 0xba, 0xc3]),
    "text.raw": Buffer.from("caf\xe9\n", "latin1"),
    [`z${MARKUP}\u001b`]: `${MARKUP}\u202e\n`,
  });
  const { page, see, press, click, assertAccessible } = await open(repo);
  const filter = async (text, path = text) => {
    await page.getByLabel("Filter files").fill(text);
    await see(path, ".file-heading");
  };
  const marks = () => page.locator(".diff-code-insert mark").allInnerTexts();
  await see(MARKUP, "h1");
  await page.locator(".sides img").last().waitFor();
  const widths = (images) =>
    Promise.all(images.map((image) => image.decode().then(() => image.naturalWidth)));
  assert.deepEqual(await page.locator(".sides img").evaluateAll(widths), [10, 20]);
  await filter("long");
  await see("after", "mark");
  assert.deepEqual(await marks(), ["after"]);
  assert.match((await linesInSight(page))[0], /Show 19,\d+ characters.* after /);
  await filter("old-name", /old-name.txt →\s*moved.txt/);
  await see("fifty", "mark");
  await click("the last 20");
  await see("line 27", "#diff");
  await click("Show 26 unchanged");
  await see(/^line 1$/, ".diff-code");
  await filter("unseen");
  await see("no final line break", ".diff-code-insert");
  assert.deepEqual(await marks(), ["BOM", "😁", "adU+200Bmin"]);
  await see("const", ".syntax-keyword");
  await assertAccessible();
  await filter("notes");
  await see("html", "#diff");
  assert.equal((await linesInSight(page)).join("\n"), FENCED);
  await filter("table");
  await see("1,3", ".diff-code-insert");
  await filter("gbk");
  await see(/declared encoding, GBK.*你好/, "#diff");
  await filter("raw");
  await see(/Not UTF-8.*caf\\xe9/, "#diff");
  await filter("z<", `z${MARKUP}\\u001b`);
  await see(`${MARKUP}U+202E`, ".diff-code-insert");
  assert.equal(await page.locator("main img").count(), 0);
  await press("Escape", "t");
  await filter("unseen");
  await see("const", ".syntax-keyword");
  await assertAccessible();
});

pageTest(
  "large changes fit a small window, and the place survives updates, Back and reload",
  async (world, open) => {
    const repo = await world.database();
    const deep = (name) => `packages/${name}/src/main/java/org/example/application/internal/Index.java`;
    const many = Array.from({ length: 1000 }, (_, index) => [
      `zz/${index + 1000}.txt`,
      `kind ${index % 7}\n`,
    ]);
    await propose(repo, "Large", {
      "big.txt": numbered(5000),
      [deep("billing")]: "1\n",
      [deep("shipping")]: "2\n",
      ...Object.fromEntries(many),
    });
    const { page, see, press } = await open(repo, { width: 900, height: 650 });
    await see("line 20", ".diff-unified");
    assert.ok((await linesInSight(page)).length >= 20);
    await see("shipping", ".file");
    assert.ok((await page.getByRole("option").count()) < 100);
    const diff = page.locator("#diff");
    const seeInSight = async (line) => {
      for (let tries = 0; !(await linesInSight(page)).includes(line); tries++) {
        assert.ok(tries < 300, `${line} is not among ${await linesInSight(page)}`);
        await page.waitForTimeout(100);
      }
    };
    await diff.press("End");
    await seeInSight("line 5000");
    await press("u", "u");
    await seeInSight("line 4965");
    await propose(repo, "Another", { "README.md": "new\n" });
    await see("Another", ".pending");
    await press("5");
    await see("Verified");
    await page.goBack();
    await see("line 4965", "#diff");
    await seeInSight("line 4965");
    await page.reload();
    await see("line 4965", "#diff");
    await seeInSight("line 4965");
    assert.ok(await diff.evaluate((element) => element === document.activeElement));
    await press("v");
    await see("line 4965", ".diff-split");
    await page.getByRole("listbox").press("End");
    await see("zz/1999.txt", ".file-heading");
  },
);

pageTest("search leads to a file's history, and the ledger filters", async (world, open) => {
  const repo = await world.database();
  const { taskId } = await repo.db.openTask({ goal: "Tidy the docs" });
  const files = Object.fromEntries(
    [1, 2, 3, 4, 5].map((number) => [`docs/${number}.md`, `page ${number}\n`]),
  );
  const { changesetId } = await propose(
    repo,
    "Add pages",
    { ...files, "docs/2.md": "About exponential backoff\n" },
    { task: taskId, step: "write", label: "scribe" },
  );
  await repo.db.apply({ changesetId });
  await repo.db.setPolicy({ readOnly: ["/lib/"] });
  const { page, see, seeNo, press, click, assertAccessible } = await open(repo);
  const field = page.getByLabel("What you are looking for");
  await press("6", "5", "/");
  await page.keyboard.type("how does backoff work");
  await see("About exponential backoff", ".card");
  await repo.land({ "lib.txt": "More on backoff\n" });
  await see("More on backoff", ".card");
  await assertAccessible();
  await page.reload();
  await see("docs/2.md", ".card");
  assert.equal(await field.inputValue(), "how does backoff work");
  assert.ok(await field.evaluate((element) => element === document.activeElement));
  await page.getByRole("link", { name: "docs/2.md" }).press("Enter");
  await see(/Add pages.*agent scribe.*applied by Tester.*task Tidy the docs/, ".timeline");
  assert.equal(await page.locator(".timeline li").count(), 1);
  await click("and 2 more");
  await see("docs/5.md", ".timeline");
  await page.goBack();
  await see("docs/2.md", "a:focus");

  await page.goForward();
  await page.getByLabel("File or directory").fill("");
  await see('readOnly: [] → ["/lib/"]', ".timeline");
  await assertAccessible();
  await page.getByLabel("Task").selectOption(taskId);
  await seeNo("Change the policy");
  await page.getByLabel("Type").selectOption("apply");
  await seeNo("Open task", ".timeline");
  await see("Add pages", ".timeline");
  await page.getByLabel("Words").fill("absent");
  await see("No entry matches");
  await press("Escape", "4");
  await click("Tidy the docs", "link");
  await see(/write.*landed.*Add pages/, ".card");
  await assertAccessible();
});
