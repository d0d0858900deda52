import { method } from "../../context/method.js";

/** Throws `E_SCOPE_VIOLATION`, with the write scope in its message, if changing one of `paths` would break the contract. */
export const checkEdit = method({
  summary: "Refuse an edit outside the view's write scope before it is made",
  options: "AgentsCheckEditOptions",
  result: "AgentsCheckEditResult",
  access: "view",
  inSandbox: true,
  async run(context, options) {
    await (await import("./edit-check.js")).requireEditable(context, options);
    return { paths: options.paths };
  },
});
