import assert from "node:assert/strict";
import { once } from "node:events";
import { which } from "./programs.js";

export const CHROMIUM = process.env.AWBS_TEST_CHROMIUM ?? which("chromium") ?? which("chromium-browser");

const OFFLINE = ["gpu", "quic", "background-networking", "component-update", "sync"].map(
  (what) => `--disable-${what}`,
);

/** Starts `git awbs ui` in `place`. With `token`, that is given on standard input. */
export async function startPage(place, token) {
  const server = place.start("git-awbs", ["ui", "--json", ...(token ? ["--control-token-stdin"] : [])]);
  server.stdin.end(token);
  const [line] = await once(server.stdout, "data");
  const output = JSON.parse(line);
  assert.ok(output.ok, String(line));
  return { server, url: new URL(output.url) };
}

/** The page in a browser. `errors` gathers what its script throws and what its security policy blocks. */
export async function browse(world, url, options = {}) {
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: OFFLINE });
  world.onDispose(() => browser.close());
  const page = await browser.newPage(options);
  page.setDefaultTimeout(60_000);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on(
    "console",
    (message) => /Content.Security.Policy/.test(message.text()) && errors.push(message.text()),
  );
  await page.goto(url.href);
  return { page, errors };
}
