import { method } from "../method.js";
import { startAtHead } from "../starting.js";

/** Starts the chain at HEAD, with a new key. Without a commit it starts nothing, and `chainId` is null. */
export const init = method("InitOptions", startAtHead);
