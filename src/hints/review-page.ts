// What the review page advises.
import { shortId } from "../base/ids.js";
import { awbs } from "./quoting.js";

export const restartUi = (): string => "Start `git awbs ui` again, and open the address that it prints.";

export const restartUiIfEnded = (): string =>
  "If you ended it, start `git awbs ui` again and open the address that it prints.";

export const askDoctorWhyUnsigned = (): string =>
  "Nothing can be signed, so nothing can be applied, rejected or granted. `git awbs doctor` says why.";

export const firstTask = (): string => "`git awbs task open` starts one.";

export const firstView = (): string => "`git awbs view create` makes one.";

export const firstRun = (): string => "`git awbs run` starts one.";

export const firstCheck = (): string => "`git awbs check add` adds one.";

export const firstChangeset = (): string =>
  "A changeset appears here when a run ends, or after `git awbs changeset collect`.";

export const sendFeedbackWithoutRun = (changesetId: string): string =>
  `No run of this view is kept here. An agent gets this feedback from ${awbs`run --from ${shortId(changesetId)} -- COMMAND`}.`;
