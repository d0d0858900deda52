// The review page in a real browser. AWBS_TEST_BROWSER=firefox picks Firefox, and AWBS_TEST_DELAY_MS delays every response.
import assert from "node:assert/strict";
import axe from "axe-core";
import { chromium, firefox } from "playwright-core";
import { which } from "../../support/programs.js";
import { startPage } from "../../support/review-page.js";
import { test } from "../../support/suite.js";

const BROWSERS = {
  chromium: {
    type: chromium,
    executablePath: process.env.AWBS_TEST_CHROMIUM ?? which("chromium") ?? which("chromium-browser"),
    args: ["gpu", "quic", "background-networking", "component-update", "sync"].map(
      (what) => `--disable-${what}`,
    ),
  },
  // playwright-core is held at 1.64, because later versions send a command that Debian's Firefox does not know.
  firefox: {
    type: firefox,
    channel: "moz-firefox",
    executablePath: which("firefox-esr") ?? which("firefox"),
  },
};
const NAME = process.env.AWBS_TEST_BROWSER ?? "chromium";
const { type, ...launch } = BROWSERS[NAME];

/** Runs in the page. `network.lose` names calls whose next response is lost after the server has acted. */
function unreliableNetwork(delayMs) {
  const { fetch } = globalThis;
  globalThis.network = { delayMs, lose: [] };
  globalThis.fetch = async (url, options) => {
    const { network } = globalThis;
    const response = await fetch(url, options);
    await new Promise((resolve) => setTimeout(resolve, network.delayMs));
    const at = network.lose.findIndex((name) => url.endsWith(name));
    if (at < 0) return response;
    network.lose.splice(at, 1);
    throw new TypeError("The response was lost.");
  };
}

/** Serves `repo` and opens its page. What the page throws, or its security policy blocks, is gathered in `errors`. */
export async function openPage(repo, errors, { width = 1360, height = 760 } = {}) {
  const { world } = repo;
  const [{ server, url }, browser] = await Promise.all([
    startPage(repo),
    type.launch({ ...launch, env: world.env }),
  ]);
  world.onDispose(() => browser.close());
  const page = await browser.newPage({ viewport: { width, height } });
  page.setDefaultTimeout(45_000);
  page.on("pageerror", (error) => errors.push(error.message));
  page.on(
    "console",
    (message) => /Content.Security.Policy|Trusted/.test(message.text()) && errors.push(message.text()),
  );
  page.on(
    "request",
    (request) =>
      request.url().startsWith("http") && !request.url().startsWith(url.origin) && errors.push(request.url()),
  );
  await page.addInitScript(unreliableNetwork, Number(process.env.AWBS_TEST_DELAY_MS ?? 0));
  await page.goto(url.href);
  await page.getByRole("main").waitFor();
  const withText = (words, within) => page.locator(within).filter({ hasText: words }).first();
  const explained = (waiting) =>
    waiting.catch(async (error) =>
      assert.fail(
        `${error.message}\nThe page says:\n${(await page.locator("body").innerText()).slice(0, 3000)}`,
      ),
    );
  return {
    page,
    server,
    see: (words, within = "main") => explained(withText(words, within).waitFor()),
    seeNo: (words, within = "body") => explained(withText(words, within).waitFor({ state: "detached" })),
    click: (name, role = "button") => explained(page.getByRole(role, { name }).last().click()),
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    async confirm() {
      await explained(page.locator("dialog button:is(.primary, .danger):enabled").waitFor());
      await page.keyboard.press("Control+Enter");
    },
    visit: (place) => page.goto(`${url.origin}/#${place}`),
    async assertAccessible() {
      await page.locator(".loading").first().waitFor({ state: "detached" });
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => globalThis.axe.run());
      assert.deepEqual(
        violations.flatMap(({ id, nodes }) =>
          nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
        ),
        [],
      );
    },
  };
}

/** `body` gets a world, and a function that opens the page of a repository. */
export const pageTest = (name, body) =>
  test.needs(NAME, launch.executablePath, name, async (world) => {
    const errors = [];
    await body(world, (repo, size) => openPage(repo, errors, size));
    assert.deepEqual(errors, []);
  });

/** Collects `files` from a view of their own. */
export async function propose(repo, message, files, view = {}) {
  const workspace = (await repo.view({ write: ["."], isolation: "file", noGit: true, ...view })).write(files);
  return { workspace, ...(await repo.db.collect({ workspace: workspace.dir, message })) };
}

export const numbered = (length, edits = {}) =>
  Array.from({ length }, (_, index) => `${edits[index + 1] ?? `line ${index + 1}`}\n`).join("");
