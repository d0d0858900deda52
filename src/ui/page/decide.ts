// The dialogs that sign. Each keeps the changeset that it was opened for, whatever the page shows later.
import { shortId } from "../../base/ids.js";
import { count, listSome } from "../../base/text.js";
import type { ChangesetInspectResult } from "../../format/types.js";
import { call } from "./api.js";
import { button, el, fill, withProperties, type Child } from "./dom.js";
import { idText, notice, problem, reportNotice } from "./parts.js";

interface Question {
  verb: string;
  tone: "primary" | "danger";
  explanation: string;
  field: string;
  text: string;
  /** Resolves to what to tell of the outcome. */
  act(text: string | undefined): Promise<Child>;
}

/** Resolves to nothing if the dialog is dismissed. */
function ask(changesetId: string, { verb, tone, explanation, field, text, act }: Question): Promise<Child> {
  const input = withProperties(el("textarea"), { value: text, rows: 4 });
  const failure = el("div");
  let acting: Promise<Child> | undefined;
  const confirm = button(tone, verb, () => {
    confirm.disabled = true;
    acting = act(input.value.trim() || undefined).then(
      (outcome) => (dialog.close(), outcome),
      (error: unknown) => {
        confirm.disabled = false;
        return dialog.open ? void fill(failure, problem(error)) : problem(error);
      },
    );
  });
  const dialog = el(
    "dialog",
    "",
    el("h2", "", `${verb} changeset ${shortId(changesetId)}`),
    el("p", "muted", explanation),
    el("label", "", field, input),
    failure,
    el(
      "div",
      "row",
      el("span", "muted", "Ctrl+Enter confirms"),
      button("push", "Cancel", () => dialog.close()),
      confirm,
    ),
  );
  dialog.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) confirm.click();
  };
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => (dialog.remove(), resolve(acting))));
}

export function askToApply({
  changesetId,
  status,
  changes,
  violations,
  message,
}: ChangesetInspectResult): Promise<Child> {
  const approve = status === "review";
  return ask(changesetId, {
    verb: approve ? "Approve" : "Apply",
    tone: "primary",
    explanation: approve
      ? `The changes within the write scope land. ${count(violations.length, "violation")} will not.`
      : `${count(changes.length, "change")} will land on the trusted commit, signed.`,
    field: "Commit message",
    // Always sent, so that collecting again cannot put in a message that nobody has read.
    text: message ?? "",
    async act(text = `Apply changeset ${shortId(changesetId)}`) {
      const result = await call("apply", { changesetId, approve, message: text });
      const { commit, checkout, checkoutReason, checkoutPaths, dropped } = result;
      const landed = `Landed ${count(result.changes.length, "change")} as commit `;
      return [
        notice("good", commit ? [landed, idText(commit)] : "There was nothing to land."),
        dropped.length > 0 && notice("warn", `Not landed: ${listSome(dropped.map(({ path }) => path))}`),
        (checkout === "behind" || checkout === "diverged") &&
          notice("warn", `Your checkout did not follow: ${checkoutReason}. ${listSome(checkoutPaths)}`),
        result.warnings.map((warning) => reportNotice(warning, "warn")),
      ];
    },
  });
}

export const askToReject = ({ changesetId }: ChangesetInspectResult): Promise<Child> =>
  ask(changesetId, {
    verb: "Reject",
    tone: "danger",
    explanation: "These exact changes can then never land. The view stays open for another proposal.",
    field: "Reason, for the ledger",
    text: "",
    async act(reason) {
      const { warnings } = await call("rejectChangeset", { changesetId, reason });
      return [notice("plain", "Rejected."), warnings.map((warning) => reportNotice(warning, "warn"))];
    },
  });
