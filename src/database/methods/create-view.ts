import { method } from "../method.js";
import { makeView } from "../view-making.js";

/** Signs a contract, and writes the files that it selects from the trusted commit into a new workspace. */
export const createView = method("ViewCreateOptions", (context, options) => makeView(context, options));
