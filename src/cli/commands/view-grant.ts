import { asFlags } from "../../base/flags.js";
import type { ScopeRequest } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { command } from "../command.js";
import { changeLines, didOrWould, id, reasonLines, scopeFields } from "../render.js";
import { fields, hint, red, yellow, type Lines } from "../text.js";

/** The reason is the agent's own text, so it is quoted and kept on one line. */
export const requestLines = (
  viewId: string,
  requests: readonly ScopeRequest[] = [],
  { canGrant }: { canGrant: boolean },
): Lines =>
  requests.flatMap((request) => [
    [
      "View ",
      id(viewId),
      yellow(" asks for "),
      asFlags({ read: request.read, write: request.write }),
      request.reason ? `: ${JSON.stringify(request.reason)}` : "",
    ],
    canGrant && hint(hints.grantRequest(viewId, { read: request.read, write: request.write })),
  ]);

const grant = command({
  name: "view grant",
  method: "grantView",
  details:
    "The view is replaced by one with the wider scope, in the same workspace and with the same work. Edits that were violations can then land. The policy still binds, and hidden files stay hidden. It works on the view of a kept or a running run too.",
  positionals: { viewId: "VIEW" },
  examples: [
    ["view grant 3f2a --write package.json", "Let the agent change one more file"],
    ["view grant --workspace ../ws --read docs", "Show it the manual"],
  ],
  render: (result) => [
    result.predecessor === null
      ? ["View ", id(result.viewId), " has all of that already."]
      : [
          didOrWould(result, "widen", "widened"),
          " view ",
          id(result.predecessor),
          result.dryRun ? "" : [", as view ", id(result.viewId)],
        ],
    ...fields(scopeFields(result.scope)),
    ...changeLines(result.changes),
    ...reasonLines(red("Conflicts:"), result.conflicts),
  ],
});

const request = command({
  name: "view request",
  method: "requestScope",
  details:
    "An agent runs this in its workspace. The controller sees the request in `view list` and `status`, and may answer with `view grant`.",
  examples: [
    [
      'view request --write package.json --reason "The fix needs a newer parser"',
      "Ask to change one more file",
    ],
  ],
  render: ({ viewId, requests }) =>
    requests.length === 0
      ? ["The view has all of that already."]
      : [...requestLines(viewId, requests, { canGrant: false }), hint(hints.awaitGrant())],
});

export const commands = [grant, request];
