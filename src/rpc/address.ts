import { AwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";

export interface SshAddress {
  /** `[user@]host` */
  destination: string;
  port: string | undefined;
  path: string;
}

/** No part may start with a dash, which SSH would read as an option. */
const HOST = String.raw`(?<user>\w[\w.+-]*@)?(?:(?<host>\w[\w.-]*)|\[(?<ip>[\da-fA-F:.]+)\])`;
const URL_FORM = new RegExp(String.raw`^ssh://${HOST}(?::(?<port>\d+))?(?:/(?=~/))?(?<path>[/~].*)$`);
const SHORT_FORM = new RegExp(String.raw`^${HOST}:(?!//)(?<path>.+)$`);

/** What `awbs.authority` names: a socket, or a repository behind SSH in either of Git's two spellings. */
export function parseAddress(value: string): { socket: string } | SshAddress {
  const socket = /^(?:unix:(?:\/\/)?)?(\/.*)$/.exec(value)?.[1];
  if (socket) return { socket };
  const parts = value.startsWith("unix:")
    ? undefined
    : (URL_FORM.exec(value) ?? SHORT_FORM.exec(value))?.groups;
  if (parts)
    return {
      destination: (parts.user ?? "") + (parts.host ?? parts.ip),
      port: parts.port,
      path: parts.path!,
    };
  throw new AwbsError(
    "E_USAGE",
    `awbs.authority is "${printable(value)}", which is neither the absolute path of a socket nor an SSH address.`,
    "Run `git config awbs.authority /PATH/TO/SOCKET` or `git config awbs.authority ssh://USER@HOST/PATH`.",
  );
}
