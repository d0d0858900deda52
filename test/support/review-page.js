import assert from "node:assert/strict";
import { once } from "node:events";

/** Starts `git awbs ui` in `place`. With `token`, that is given on standard input. */
export async function startPage(place, token) {
  const server = place.start("git-awbs", ["ui", "--json", ...(token ? ["--control-token-stdin"] : [])]);
  server.stdin.end(token);
  const [line] = await once(server.stdout, "data");
  const output = JSON.parse(line);
  assert.ok(output.ok, String(line));
  return { server, url: new URL(output.url) };
}
