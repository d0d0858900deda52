// The proxy that the user's own environment names.
import { isIP } from "node:net";
import { isInRanges } from "./address-rule.js";
import { isLoopback, normalHost, type Destination } from "./hosts.js";

/** The URL of the proxy that leads to `destination`, or undefined to connect directly. */
export function upstreamFor(
  env: NodeJS.ProcessEnv,
  destination: Destination,
  scheme: "http" | "https",
): string | undefined {
  const variable = (name: string): string | undefined => (env[name] || env[name.toUpperCase()])?.trim();
  const proxy = variable(`${scheme}_proxy`) || variable("all_proxy");
  const exceptions = variable("no_proxy")?.split(/[\s,]+/) ?? [];
  if (!proxy || isLoopback(destination.host) || exceptions.some((each) => covers(each, destination)))
    return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

/** As in curl, a name in `no_proxy` covers the names below it, and an address may be a range. */
function covers(exception: string, { host, port }: Destination): boolean {
  if (exception === "*" || (isIP(host) && isInRanges(host, [exception]))) return true;
  const [, name = "", only] = /^(?:\*?\.)?(\[.+\]|[^:/]+)(?::(\d+))?$/.exec(exception) ?? [];
  const domain = normalHost(name);
  return !!domain && Number(only ?? port) === port && (host === domain || host.endsWith(`.${domain}`));
}
