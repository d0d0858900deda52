import { AwbsError } from "../base/errors.js";
import type { Author } from "../format/types.js";

export interface Commit {
  tree: string;
  parents: string[];
  /** `Name <email> seconds zone` */
  author: string;
  committer: string;
  message: string;
}

/** The identity on what git-awbs itself commits. */
export const OWN_IDENTITY: Author = { name: "git-awbs", email: "git-awbs@awbs.invalid" };

/** Nothing in a name can end the header line or forge another. */
export function identityLine({ name, email }: Author, time: string): string {
  const plain = (text: string): string =>
    text
      .toWellFormed()
      .replace(/[<>\p{Cc}]/gu, "")
      .trim();
  const seconds = Math.max(0, Math.floor(Date.parse(time) / 1000));
  return `${plain(name) || OWN_IDENTITY.name} <${plain(email)}> ${seconds} +0000`;
}

export const nameIn = (identity: string): string => identity.slice(0, Math.max(0, identity.indexOf(" <")));

/** `extraHeaders` are whole lines without their line break. */
export function encodeCommit(commit: Commit, extraHeaders: readonly string[] = []): string {
  const headers = [
    `tree ${commit.tree}`,
    ...commit.parents.map((parent) => `parent ${parent}`),
    `author ${commit.author}`,
    `committer ${commit.committer}`,
    ...extraHeaders,
  ];
  return `${headers.join("\n")}\n\n${commit.message}`;
}

/** An unsigned commit by git-awbs itself. */
export function ownCommit(tree: string, parents: string[], message: string, time: string): Commit {
  const identity = identityLine(OWN_IDENTITY, time);
  return { tree, parents, author: identity, committer: identity, message };
}

const HEAD = /^tree ([0-9a-f]+)\n((?:parent [0-9a-f]+\n)*)author ([^\n]*)\ncommitter ([^\n]*)\n/;

export function parseCommit(oid: string, text: string): Commit {
  const match = HEAD.exec(text);
  if (!match) throw new AwbsError("E_CORRUPT", `Commit ${oid} is malformed.`, "Run `git fsck`.");
  const bodyAt = text.indexOf("\n\n");
  return {
    tree: match[1]!,
    parents: match[2]!.match(/(?<= )[0-9a-f]+/g) ?? [],
    author: match[3]!,
    committer: match[4]!,
    message: bodyAt < 0 ? "" : text.slice(bodyAt + 2),
  };
}

const signatureHeader = (text: string): string => (text.indexOf("\n") > 45 ? "gpgsig-sha256" : "gpgsig");

/** The signed commit, in two parts so that a long message is not copied. */
export function attachSignature(unsigned: string, armored: string): [headers: string, rest: string] {
  const headersEnd = unsigned.indexOf("\n\n");
  const header = `${signatureHeader(unsigned)} ${armored.replaceAll("\n", "\n ")}`;
  return [`${unsigned.slice(0, headersEnd)}\n${header}`, unsigned.slice(headersEnd)];
}

/** The inverse of `attachSignature`; undefined unless the signature is the last header. */
export function detachSignature(signed: string): { unsigned: string; armored: string } | undefined {
  const marker = `\n${signatureHeader(signed)} `;
  const headersEnd = signed.indexOf("\n\n");
  const start = signed.indexOf(marker);
  if (start < 0 || start > headersEnd) return undefined;
  const armored = signed.slice(start + marker.length, headersEnd).replaceAll("\n ", "\n");
  const unsigned = signed.slice(0, start) + signed.slice(headersEnd);
  return attachSignature(unsigned, armored)[0] === signed.slice(0, headersEnd)
    ? { unsigned, armored }
    : undefined;
}
