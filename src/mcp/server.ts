import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { AwbsError, toAwbsError } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import { formatNumber } from "../base/text.js";
import { packageVersion } from "../system/package.js";
import { BUDGET_BYTES, errorResult, outputSchema, Pager, PART_SCHEMA } from "./results.js";
import type { Tool, Toolbox } from "./tool.js";

/** Room for the largest content that a tool takes, however JSON escapes it. */
const MOST_MESSAGE_BYTES = 64 * 1024 * 1024;

function readMoreTool(pager: Pager, { requireLive }: Toolbox): Tool {
  return {
    listing: {
      name: "read_more",
      description: `Read on in a result over ${formatNumber(BUDGET_BYTES)} bytes, which came as a preview and a cursor.`,
      inputSchema: { type: "object", required: ["cursor"], properties: { cursor: { type: "string" } } },
      outputSchema: outputSchema(PART_SCHEMA),
      annotations: { readOnlyHint: true, destructiveHint: false, openWorldHint: false },
    },
    async call({ cursor }) {
      await requireLive?.();
      return pager.part(cursor);
    },
  };
}

/** Serves on standard input and output, until the input ends. */
export async function serveTools(toolbox: Toolbox): Promise<void> {
  const pager = new Pager();
  const tools = [...toolbox.tools, readMoreTool(pager, toolbox)];
  const server = new Server(
    { name: "git-awbs", version: packageVersion() },
    { capabilities: { tools: {} }, instructions: toolbox.instructions },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools.map(({ listing }) => listing) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    try {
      const called = tools.find(({ listing }) => listing.name === params.name);
      if (!called) throw new AwbsError("E_USAGE", `There is no tool ${params.name}.`, "List the tools.");
      return pager.fit(await called.call(params.arguments ?? {}));
    } catch (error) {
      return errorResult(toAwbsError(error));
    }
  });
  const ended = new Promise<void>((resolve, reject) => {
    // Calls that came with the last of the input get to start first.
    process.stdin.once("end", () => setImmediate(resolve));
    server.onclose = () => reject(limitError("The size in bytes of a message", MOST_MESSAGE_BYTES));
  });
  await server.connect(
    new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MOST_MESSAGE_BYTES }),
  );
  await ended.finally(() => process.stdin.destroy());
}
