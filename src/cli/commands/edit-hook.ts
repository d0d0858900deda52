// The hook that a client runs before it edits a file. All three clients take exit status 2 for a refusal, and pass
// standard error to their model.
import { relative, resolve } from "node:path";
import { AwbsError, catching } from "../../base/errors.js";
import { isInside, realPath } from "../../system/files.js";
import { readTextInput } from "../../system/text-input.js";
import { enclosingWorkspace } from "../../workspace/manifest.js";
import { ownCommand } from "../command.js";

const MAX_CALL_BYTES = 64 * 1024 * 1024;
const REFUSED = 2;
/** The lines of Codex's patches that name a file. */
const PATCH_HEADER = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$/gm;

interface ToolCall {
  cwd?: unknown;
  tool_input?: Record<string, unknown>;
}

/** Links are resolved, as the client's write would resolve them. */
function editedFiles(text: string): string[] {
  let call: ToolCall | null;
  try {
    call = JSON.parse(text) as ToolCall | null;
  } catch {
    throw new AwbsError("E_IO", "Standard input is not a tool call in JSON.", "Run this as a client's hook.");
  }
  const { file_path: file, notebook_path: notebook, command: patch } = call?.tool_input ?? {};
  const patched = Array.from(String(patch).matchAll(PATCH_HEADER), ([, path]) => path);
  const from = typeof call?.cwd === "string" ? call.cwd : ".";
  return [file, notebook, ...patched].flatMap((path) =>
    typeof path === "string" ? realPath(resolve(from, path)) : [],
  );
}

export const checkEdit = ownCommand({
  name: "agents check-edit",
  summary: "Refuse an agent's edit outside the write scope, as a hook of its client",
  details:
    "It reads a tool call of Claude Code, Codex or Gemini CLI on standard input, and exits 2 to refuse it. The profiles of `run` set it up.",
  options: "NoneOptions",
  examples: [["agents check-edit", "Judge the tool call on standard input"]],
  async run({ open }) {
    const top = enclosingWorkspace(process.cwd());
    const files = editedFiles(await readTextInput("-", MAX_CALL_BYTES));
    const paths = files
      .filter((file) => top && isInside(file, top))
      .map((file) => relative(top!, file) || ".");
    if (paths.length === 0) return { paths };
    const result = await catching((await open()).checkEdit({ paths }), "E_SCOPE_VIOLATION");
    if (!(result instanceof AwbsError)) return result;
    process.exitCode = REFUSED;
    throw result;
  },
  render: () => [],
});
