// Each scenario sets a command up, and says what must hold however that command was cut short. `check` gets the
// command's answer, if it lived to give one; it then carries on as a user would, with no step by hand.
import { scenarios as chain } from "./chain.js";
import { scenarios as landings } from "./landings.js";
import { scenarios as remotes } from "./remotes.js";
import { scenarios as runs } from "./runs.js";
import { scenarios as search } from "./search.js";
import { scenarios as views } from "./views.js";

export const SCENARIOS = { ...chain, ...views, ...landings, ...runs, ...remotes, ...search };
