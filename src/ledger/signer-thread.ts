// The program of a thread in a `SignerPool`. It answers the lists of commits in the order in which they come.
import { parentPort } from "node:worker_threads";
import { signersOf } from "./signers.js";

parentPort!.on("message", async (commits: string[]) => parentPort!.postMessage(await signersOf(commits)));
