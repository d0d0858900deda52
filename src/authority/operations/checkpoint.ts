import { signCheckpoint } from "../../ledger/checkpoint.js";
import { defineOperation } from "../plan.js";

/** The caller chooses nothing of what is signed. */
const checkpoint = defineOperation({
  schema: "CheckpointRequest",
  plan: async ({ head, time, signer }) => ({ statement: signCheckpoint(head, time, await signer()) }),
});

export const operations = { checkpoint };
