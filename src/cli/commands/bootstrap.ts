import * as hints from "../../hints/index.js";
import { command } from "../command.js";
import { fields, green, hint } from "../text.js";
import { startLines } from "./init.js";

const bootstrap = command({
  name: "ledger bootstrap",
  method: "bootstrap",
  details: "For a repository that had no commit when `init` ran. It is safe to repeat.",
  examples: [
    ["ledger bootstrap", "Start the chain after the first commit"],
    ["ledger bootstrap --succeed", "Carry on under a new key, with the same data, views and policy"],
  ],
  render: (result) =>
    result.predecessor === undefined
      ? startLines(result)
      : [
          result.created
            ? green("Started a successor chain, with a new key.")
            : "The successor has already started.",
          ...fields({ chain: result.chainId, succeeds: result.predecessor }),
          hint(hints.spreadSuccessor(result.chainId!)),
        ],
});

export const commands = [bootstrap];
