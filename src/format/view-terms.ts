import { VIEW_TERMS } from "./generated/terms.js";
import type { ViewTerms } from "./types.js";

/** The terms of `schemas/view-terms.json` that `sources` set. A later source replaces an earlier one. */
export const viewTermsOf = (...sources: ViewTerms[]): ViewTerms =>
  Object.fromEntries(
    sources.flatMap((source) =>
      VIEW_TERMS.flatMap((name) => (source[name] === undefined ? [] : [[name, source[name]]])),
    ),
  );
