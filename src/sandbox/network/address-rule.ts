// Which addresses a sandboxed command may connect to. Nothing here touches the network.
import { BlockList, isIP } from "node:net";
import type { RefusedHost } from "../../format/types.js";
import { isLoopback, normalHost, type AllowedHost, type Destination } from "./hosts.js";

export interface NetworkRules {
  allowed: readonly AllowedHost[];
  /** Whether every host that is not listed is refused. */
  closed: boolean;
}

export type Refusal = RefusedHost["reason"];

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");

/** Whether `address` is in one of `ranges`, each an address or ADDRESS/BITS. An IPv4 range covers its IPv6 spellings. */
export function isInRanges(address: string, ranges: readonly string[]): boolean {
  const list = new BlockList();
  for (const range of ranges) {
    const [start = "", typedBits] = range.split("/");
    const width = isIP(start) === 4 ? 32 : 128;
    const bits = Number(typedBits ?? width);
    if (!isIP(start) || !Number.isInteger(bits) || bits < 0 || bits > width) continue;
    list.addSubnet(start, bits, familyOf(start));
    // A NAT64 gateway turns this prefix into the IPv4 address that follows it.
    if (width === 32) list.addSubnet(`64:ff9b::${start}`, 96 + bits, "ipv6");
  }
  return list.check(address, familyOf(address));
}

const LOOPBACK = ["127.0.0.0/8", "0.0.0.0/8", "::1", "::"];
/** The last three are where some clouds serve a machine's credentials, as most do on a link-local address. */
const LINK_LOCAL = ["169.254.0.0/16", "fe80::/10", "fd00:ec2::254", "100.100.100.200", "168.63.129.16"];

const entriesFor = ({ allowed }: NetworkRules, port: number): string[] =>
  allowed.filter((entry) => (entry.port ?? port) === port).map(({ host }) => host);

/** Judges a destination before its name is looked up, since a look-up can itself carry data out. */
export function refusalOfName(rules: NetworkRules, { host, port }: Destination): Refusal | undefined {
  const entries = entriesFor(rules, port);
  if (entries.includes(host)) return undefined;
  if (isLoopback(host)) return "this machine";
  const fitsPattern = entries.some((entry) => entry.startsWith("*.") && host.endsWith(entry.slice(1)));
  return rules.closed && !fitsPattern ? "not allowed" : undefined;
}

/**
 * Judges an address that the destination's name led to. Whoever owns a name chooses its addresses, so a pattern
 * never opens this machine, and no name opens a link-local address.
 */
export function refusalOfAddress(
  rules: NetworkRules,
  { host, port }: Destination,
  address: string,
  ownAddresses: readonly string[],
): Refusal | undefined {
  const entries = entriesFor(rules, port);
  if (entries.includes(normalHost(address) ?? address)) return undefined;
  if (isInRanges(address, LINK_LOCAL)) return "link-local";
  const isOwn = isInRanges(address, [...LOOPBACK, ...ownAddresses]);
  return isOwn && !entries.includes(host) ? "this machine" : undefined;
}
