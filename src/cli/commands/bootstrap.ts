import { command } from "../command.js";
import { startLines } from "./init.js";

const bootstrap = command({
  name: "ledger bootstrap",
  summary: "Start the chain at HEAD",
  details: "For a repository that had no commit when `init` ran. It is safe to repeat.",
  options: "LedgerBootstrapOptions",
  examples: [["ledger bootstrap", "Start the chain after the first commit"]],
  run: async ({ open }, options) => (await open()).bootstrap(options),
  render: startLines,
});

export const commands = [bootstrap];
