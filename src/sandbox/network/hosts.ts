// Hosts and ports as users write them, in `--allow-host` and in profiles.
import { isIP } from "node:net";
import { AwbsError } from "../../base/errors.js";
import { printable } from "../../base/text.js";
import type { PublishedPort } from "../../format/types.js";

export interface Destination {
  /** A name or an address, as `normalHost` gives it. */
  host: string;
  port: number;
}

export interface AllowedHost {
  /** A name, an address, or `*.` and a name. */
  host: string;
  /** Without it, every port is allowed. */
  port: number | undefined;
}

const LAST_PORT = 65_535;
const HOST_AND_PORT = /^(?<wildcard>\*\.)?(?<name>\[[^\]]+\]|[^\s:/\\@?#*,%]+)(?::(?<port>\d+))?$/;

const bracketed = (host: string): string => (isIP(host) === 6 ? `[${host}]` : host);

/** One spelling for each host: `Example.TEST.` is `example.test`, `0x7f.1` is `127.0.0.1`, and `[::1]` is `::1`. */
export function normalHost(host: string): string | undefined {
  const url = `http://${bracketed(host)}`;
  return (URL.canParse(url) && new URL(url).hostname.replace(/^\[|\]$|\.$/g, "")) || undefined;
}

export const formatDestination = ({ host, port }: Destination): string => `${bracketed(host)}:${port}`;

export const publishedText = ({ port, hostPort }: PublishedPort): string =>
  `port ${port} at http://127.0.0.1:${hostPort}`;

/** The `--allow-host` value for an endpoint such as `https://api.example.test/v1`. */
export function hostOfUrl(url: string): string | undefined {
  if (!/^(http|ws)s?:/i.test(url) || !URL.canParse(url)) return undefined;
  const { hostname, port, protocol } = new URL(url);
  return `${hostname}:${port || (protocol.endsWith("s:") ? 443 : 80)}`;
}

/** Whether the host means "this machine" wherever it is used, so that no proxy is asked for it. */
export const isLoopback = (host: string): boolean =>
  isIP(host) ? /^(127\.|::1$|0\.0\.0\.0$)/.test(host) : /(^|\.)localhost$/.test(host);

export function parseAllowedHost(typed: string): AllowedHost {
  const refuse = (problem: string, hint: string): never => {
    throw new AwbsError("E_USAGE", `The allowed host "${printable(typed)}" ${problem}.`, hint);
  };
  const text = typed.trim();
  const meant = hostOfUrl(text);
  if (meant) refuse("is a URL", `Give its host and port: --allow-host ${meant}`);
  const { wildcard = "", name = "", port: digits } = HOST_AND_PORT.exec(bracketed(text))?.groups ?? {};
  const host = normalHost(name);
  if (!host || (wildcard && isIP(host)))
    return refuse(
      "is not HOST or HOST:PORT",
      "Give one host to each --allow-host, such as example.test, '*.example.test:443' or localhost:5432.",
    );
  const port = digits === undefined ? undefined : Number(digits);
  if (port === 0 || (port ?? 0) > LAST_PORT) refuse("has no valid port", `A port is from 1 to ${LAST_PORT}.`);
  if (port === undefined && isLoopback(host))
    refuse(
      "needs a port",
      "Name one service, as in --allow-host localhost:5432, or all with --host-network.",
    );
  return { host: wildcard + host, port };
}
