export type * from "./generated/types.js";

export const FORMAT_VERSION = 1;
