import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/** The SDK's own client on a server started in `place`. It checks each result against the tool's output schema. */
export async function connect(place, [command, ...args], options = {}) {
  const client = new Client({ name: "test", version: "1" }, options);
  const transport = new StdioClientTransport({ command, args, cwd: place.dir, env: place.world.env });
  await client.connect(transport);
  place.world.onDispose(() => client.close());
  const { tools } = await client.listTools();
  const raw = (name, input) => client.callTool({ name, arguments: input });
  return {
    tools,
    raw,
    /** Ends the server's input, and waits for it to finish. */
    async end() {
      const closed = new Promise((resolve) => (client.onclose = resolve));
      transport._process.stdin.end();
      await closed;
    },
    async call(name, input) {
      const { isError, structuredContent } = await raw(name, input);
      assert.ok(!isError, JSON.stringify(structuredContent));
      return structuredContent;
    },
    async refusal(code, name, input) {
      const { isError, structuredContent } = await raw(name, input);
      assert.equal(structuredContent.error?.code, code, JSON.stringify(structuredContent));
      assert.ok(isError && structuredContent.error.hint);
    },
  };
}

export const mcp = (place, ...flags) => connect(place, ["git-awbs", "mcp", ...flags]);
