import { defineOperation } from "../plan.js";

const rebuild = defineOperation({
  schema: "RebuildRequest",
  plan: async () => ({ operation: { type: "rebuild" } }),
});

export const operations = { rebuild };
