import type { NetworkReport, RefusedHost } from "../../format/types.js";
import { formatDestination, type Destination } from "./hosts.js";

/** The command can ask for any number of hosts, so each list is cut off here. */
const MOST_LISTED = 1000;

export function noteReached({ reached }: NetworkReport, destination: Destination): void {
  const host = formatDestination(destination);
  if (reached.length < MOST_LISTED && !reached.includes(host)) reached.push(host);
}

export function noteRefused({ refused }: NetworkReport, refusal: RefusedHost): void {
  if (refused.length < MOST_LISTED && !refused.some(({ host }) => host === refusal.host))
    refused.push(refusal);
}
