import { method } from "../../context/method.js";

/** Replaces a view by a successor with a wider scope, in the same directory. Its edits stay. */
export const grantView = method({
  summary: "Let a view see or change more, keeping its workspace and its work",
  options: "ViewGrantOptions",
  result: "ViewGrantResult",
  access: "signs",
  tool: { name: "view_grant", effect: "adds", advice: "It becomes a new view, so collect its work again." },
  run: async (context, options) => (await import("./grant.js")).grantScope(context, options),
});

export const requestScope = method({
  summary: "Ask the controller to let the view see or change more",
  options: "ViewRequestOptions",
  result: "ViewRequestResult",
  access: "view",
  agentTool: {
    name: "request_scope",
    effect: "adds",
    advice:
      "It grants nothing by itself. Go on with what you can do; status shows the scope once it is granted.",
  },
  run: async (context, options) => (await import("./request.js")).addRequest(context, options),
});
