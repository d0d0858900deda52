import { hash } from "node:crypto";
import canonicalize from "canonicalize";

export const sha256 = (data: string | Uint8Array): string => hash("sha256", data);

/** RFC 8785. Properties that are undefined are left out. */
export const canonicalJson = (value: object): string => canonicalize(value) as string;

export const hashJson = (value: object): string => sha256(canonicalJson(value));
