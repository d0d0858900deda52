import { method } from "../../context/method.js";
import { makeView } from "./create.js";

/** Signs a contract, and writes the files that it selects from the trusted commit into a new workspace. */
export const createView = method("ViewCreateOptions", (context, options) => makeView(context, options));
