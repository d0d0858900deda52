import type { Schemas } from "../../format/types.js";
import * as changesets from "./changesets.js";
import * as checkpoint from "./checkpoint.js";
import * as keyProof from "./key-proof.js";
import * as keys from "./keys.js";
import * as ownChanges from "./own-changes.js";
import * as policy from "./policy.js";
import * as rebuild from "./rebuild.js";
import * as summaries from "./summaries.js";
import * as tasks from "./tasks.js";
import * as upstream from "./upstream.js";
import * as views from "./views.js";

/** All that the authority will sign. Each is a whole operation, checked here and not by its caller. */
export const OPERATIONS = {
  ...changesets.operations,
  ...checkpoint.operations,
  ...keyProof.operations,
  ...keys.operations,
  ...ownChanges.operations,
  ...policy.operations,
  ...rebuild.operations,
  ...summaries.operations,
  ...tasks.operations,
  ...upstream.operations,
  ...views.operations,
};

export type OperationName = keyof typeof OPERATIONS;
export type ParamsOf<N extends OperationName> = Schemas[(typeof OPERATIONS)[N]["schema"]];
