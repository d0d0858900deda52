// The rules of each ledger format. An entry is judged by those of its own version, so nothing in this directory may
// ever refuse an entry that it once accepted. A refusal that is new belongs in `SIGNING_RULES`, or in the operation's
// plan in `src/authority/operations`. The rules also rest on the exact versions of `ignore` and `canonicalize`.
import { foldName, pathProblem, type NameRules } from "../base/paths.js";
import { LEDGER_VERSION, type Entry, type Operation } from "../format/types.js";

export interface Rules {
  names: NameRules;
  /** Why the database cannot hold a path. */
  pathProblem(path: string, isLink: boolean): string | undefined;
  /** Equal for two names that a file system may take for one. */
  foldName: (name: string) => string;
  /** Whether the format has every type and term that an operation uses. */
  canExpress(operation: Operation): boolean;
  /** Whether a view that has landed can be revoked. */
  revokesLandedViews: boolean;
}

const names: NameRules = {
  pathBytes: 4096,
  nameBytes: 255,
  pathDepth: 256,
  invisible: /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g,
  reserved: [
    /(?:^|[/\\])(?:\.git|git~1)[. ]*(?:$|[/\\:])/i,
    /^(?:\.awbs|\.awbs-view\.json|awbs~1|awbs-v~1\.jso)[. ]*(?:$|[/\\:])/i,
  ],
  reservedForLinks: /(?:^|[/\\])(?:\.gitmodules|gitmod~[1-4]|gi7eba~\d)[. ]*(?:$|:)/i,
};

/**
 * Latin, Greek, Cyrillic, kana and Hangul. Unicode never changes the decompositions or the case pairs of assigned
 * characters, and these ranges have no gaps, so every version of Node folds them alike.
 */
const SETTLED_CHARACTERS =
  /[\u3099-\u30ff -\u0377\u0384-\u038a\u038c\u038e-\u03a1\u03a3-\u052f\u1100-\u11ff\u1e00-\u1eff\u3041-\u3096\uac00-\ud7a3]+/g;

/** Every type of operation, and every field of an operation, contract, policy or preset, that format 1 has. */
const WORDS_OF_FORMAT_1 = new Set(
  `genesis view-create view-refresh view-revoke apply reject commit adopt revert policy rebuild summary task-open
  task-cite task-close key-add key-rotate key-revoke type nonce publicKey predecessor contract viewId reason changesetId
  contractHash changes map dropped metadata run baseCommit adopted reverted summaries taskId goal links citations note
  label formatVersion chainId scope mode isolation createdAt expiresAt maxFiles maxBytes task protectedBranch
  guardAllBranches readOnly hidden defaultMode defaultIsolation presets read write readGlob writeGlob hide policyHidden
  ttl provide`.split(/\s+/),
);

function isInFormat1(operation: Operation): boolean {
  const contract = "contract" in operation ? operation.contract : undefined;
  const policy = "policy" in operation ? operation.policy : undefined;
  const records = [operation, contract, contract?.scope, policy, ...Object.values(policy?.presets ?? {})];
  const words = [operation.type, ...records.flatMap((record) => Object.keys(record ?? {}))];
  const merges = records.some(
    (record) =>
      record && Object.entries(record).some(([key, value]) => /isolation/i.test(key) && value === "merge"),
  );
  return !merges && words.every((word) => WORDS_OF_FORMAT_1.has(word));
}

const format1: Rules = {
  names,
  pathProblem: (path, isLink) => pathProblem(path, isLink, names),
  foldName: (name) =>
    name.replace(SETTLED_CHARACTERS, (run) => run.normalize("NFD").toUpperCase().toLowerCase()),
  canExpress: isInFormat1,
  revokesLandedViews: false,
};

const format2: Rules = { ...format1, canExpress: () => true, revokesLandedViews: true };

export const RULES: Record<Entry["formatVersion"], Rules> = { 1: format1, 2: format2 };

/** The rules for new work: those of the newest format, and all that is refused today. */
export const SIGNING_RULES: Rules = {
  ...RULES[LEDGER_VERSION],
  pathProblem: (path, isLink) => RULES[LEDGER_VERSION].pathProblem(path, isLink) ?? pathProblem(path, isLink),
  foldName,
};
