import { PassThrough } from "node:stream";
import { Server, type Implementation, type ServerContext } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { AwbsError, toAwbsError } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import { formatNumber } from "../base/text.js";
import { packageVersion } from "../system/package.js";
import { BUDGET_BYTES, errorResult, outputSchema, Pager, PART_SCHEMA } from "./results.js";
import type { Tool, Toolbox } from "./tool.js";

/** Room for the largest content that a tool takes, however JSON escapes it. */
const MOST_MESSAGE_BYTES = 64 * 1024 * 1024;

/** Where the newest revision names the client in each request. */
const CLIENT_INFO = "io.modelcontextprotocol/clientInfo";
/**
 * Given a result's structured data, these clients show the model that in place of its content: a file would be
 * escaped JSON, and Codex would drop an image. So they get a file without that data.
 */
const SHOW_ONLY_DATA = new Set(["claude-code", "codex-mcp-client"]);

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

function serverOf(toolbox: Toolbox): Server {
  const pager = new Pager();
  const tools = [...toolbox.tools, readMoreTool(pager, toolbox)];
  const server = new Server(
    { name: "git-awbs", version: packageVersion() },
    { capabilities: { tools: {} }, instructions: toolbox.instructions },
  );
  const hidesContent = ({ mcpReq }: ServerContext): boolean => {
    const named = (mcpReq.envelope as Record<string, Implementation> | undefined)?.[CLIENT_INFO];
    return SHOW_ONLY_DATA.has((named ?? server.getClientVersion())?.name ?? "");
  };
  server.setRequestHandler("tools/list", (_, context) => ({
    tools: tools.map(({ listing, givesFile }) =>
      givesFile && hidesContent(context) ? { ...listing, outputSchema: undefined } : listing,
    ),
  }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    try {
      const called = tools.find(({ listing }) => listing.name === params.name);
      if (!called) throw new AwbsError("E_USAGE", `There is no tool ${params.name}.`, "List the tools.");
      const value = await called.call(params.arguments ?? {});
      if (!called.givesFile) return pager.fit(value);
      const result = pager.fitFile(value);
      return hidesContent(context) ? { content: result.content } : result;
    } catch (error) {
      return errorResult(toAwbsError(error));
    }
  });
  return server;
}

/** Serves on standard input and output until the input ends. The client's first message chooses the revision. */
export async function serveTools(toolbox: Toolbox): Promise<void> {
  // The transport would drop the calls under way if it saw the input end.
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: MOST_MESSAGE_BYTES });
  serveStdio(() => serverOf(toolbox), { transport });
  const ended = new Promise<void>((resolve, reject) => {
    // Calls that came with the last of the input get to start first.
    process.stdin.once("end", () => setImmediate(resolve));
    process.stdout.once("error", () => resolve());
    // The transport closes by itself for one other reason.
    transport.onclose = () =>
      queueMicrotask(() => reject(limitError("The size in bytes of a message", MOST_MESSAGE_BYTES)));
  });
  await ended.finally(() => process.stdin.destroy());
}
