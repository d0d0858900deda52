import assert from "node:assert/strict";
import { test } from "../support/suite.js";
import { CLIENTS } from "./support/clients.js";
import { openDesk } from "./support/desk.js";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

for (const client of CLIENTS) {
  test(`${client.program} gives the model the text and the image that read sends`, async (world) => {
    const { model, run } = await openDesk(world, client, {
      "src/a.txt": 'say "hi"\nagain\n',
      "src/a.png": Buffer.from(PIXEL, "base64"),
    });
    const script = model.script(
      client.mcp("read", { path: "src/a.txt" }),
      client.mcp("read", { path: "src/a.png" }),
    );
    await run(["--write", "src"], client.command(script.prompt));
    assert.ok(script.request.includes(PIXEL), script.results[1]);
    // A result of several parts is given here as JSON, which escapes the text once.
    assert.ok(!script.results[0].includes('"kind":"text","text"'), script.results[0]);
    assert.match(script.results[0], /say \\?"hi\\?"/);
  });
}
