// From a task's words to the files that it will need, best first.
import { isUtf8 } from "node:buffer";
import { AwbsError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { isWithin } from "../../base/paths.js";
import type { IndexFindResult } from "../../format/types.js";
import type { Ledger } from "../../ledger/ledger.js";
import { ContentIndex } from "../contents/content-index.js";
import { FLAGS, type FileRow } from "../contents/files.js";
import { unreadFields, withPlaces } from "../contents/matching.js";
import { compareNaturally } from "../words.js";
import { gatherEvidence } from "./evidence.js";
import { phraseEvidence } from "./phrases.js";
import { parseRequest } from "./request.js";
import { snippetsOf } from "./snippets.js";
import { phraseScore, scoresOf } from "./weights.js";

const DEFAULT_LIMIT = 10;
/** How many of the best files are searched for the task's phrases. */
const READ_CLOSELY = 20;

interface Scored {
  row: FileRow;
  score: number;
}

interface FindTerms {
  text: string;
  limit?: number | undefined;
  /** A repository path. Only files there are ranked, but commits that also changed others still count. */
  under?: string;
  /** Confines the search, before anything is counted, to the files that pass. */
  visible?: ((path: string) => boolean) | undefined;
}

const byScore = (left: Scored, right: Scored): number =>
  right.score - left.score || compareNaturally(left.row.path, right.row.path);

export async function findFiles(
  { ledger, home }: { ledger: Ledger; home: string },
  { text, limit = DEFAULT_LIMIT, under = "", visible }: FindTerms,
): Promise<IndexFindResult> {
  if (text.trim() === "")
    throw new AwbsError("E_USAGE", "There is no text to find files for.", "Give a sentence about the task.");
  const request = parseRequest(text);
  const isRanked = under
    ? (path: string): boolean => isWithin(path, under) && (visible?.(path) ?? true)
    : visible;
  const { shortlist, worth, ...rest } = await new ContentIndex(ledger, home).read(
    (contents) => {
      const { files, trustedCommit } = contents;
      const gathered = gatherEvidence(contents, request, limit, { visible, isRanked });
      const flags = files.flags();
      const scores = scoresOf(gathered.files, gathered.timeline);
      const ranked = gathered.files.map((one, at) => ({ ...one, score: scores[at]! })).sort(byScore);
      const unread = [];
      for (let file = 0; file < files.size; file++)
        if (flags[file]! & FLAGS.unread && files.live[file]) unread.push(files.row(file));
      return {
        trustedCommit,
        ...unreadFields(unread.filter(({ path }) => isRanked?.(path) ?? true)),
        worth: gathered.worth,
        shortlist: ranked.slice(0, Math.max(limit, READ_CLOSELY)).map((one) => ({
          ...one,
          document: contents.convertedOf(one.row),
          isText: !(flags[one.file]! & (FLAGS.binary | FLAGS.unread)),
        })),
      };
    },
    { withHistory: true },
  );
  const texts = await Promise.all(
    shortlist.map(async ({ row, document, isText }) =>
      document ? Buffer.from(document.text) : isText ? ledger.repo.objects.read(row.oid, "blob") : undefined,
    ),
  );
  const gains = phraseEvidence(request.text, worth, texts.slice(0, READ_CLOSELY)).map(phraseScore);
  const chosen = shortlist
    .map((one, at) => ({ ...one, bytes: texts[at], score: one.score + (gains[at] ?? 0) }))
    .sort(byScore)
    .slice(0, limit);
  const { state } = await ledger.read();
  const entries = chosen.map(async ({ row: { path, oid }, score, document, bytes }) => {
    const summary = await state.get("summaries", sha256(path));
    const lines = bytes && isUtf8(bytes) ? snippetsOf(bytes, request.terms, worth) : [];
    return {
      path,
      // A sum of evidence can be negative. This keeps the order, and leaves a high score as it is.
      score: Number(Math.log1p(Math.exp(score)).toPrecision(4)),
      snippets: withPlaces(document, lines),
      ...(summary?.text && { summary: summary.text, stale: summary.oid !== oid }),
    };
  });
  return { entries: await Promise.all(entries), ...rest };
}
