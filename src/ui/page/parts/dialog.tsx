// One dialog at a time. It keeps what it was opened for, whatever the page shows later.
import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ErrorReport } from "../../../format/types.js";
import type { Answer } from "../../protocol.js";
import { dismiss, tell, type Outcome } from "../store/outcomes.js";
import { Report } from "./blocks.js";

export const dialog = signal<VNode | undefined>(undefined);

export const openDialog = (content: VNode): void => void (dialog.value = content);

interface DialogProps {
  title: string;
  /** Resolves to what to tell once the dialog has closed. With no outcome, or an error, the dialog stays. */
  action?: {
    label: string;
    isDangerous?: boolean;
    isReady: boolean;
    run(): Promise<Answer<Outcome[] | undefined>>;
  };
  children: ComponentChildren | ((isActing: boolean) => ComponentChildren);
}

export function Dialog({ title, action, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const [isActing, setActing] = useState(false);
  const [failure, setFailure] = useState<ErrorReport>();
  useLayoutEffect(() => {
    ref.current!.showModal();
    (ref.current!.querySelector<HTMLElement>("[data-first]") ?? ref.current!).focus();
  }, []);
  const close = (): void => {
    ref.current?.close();
    dialog.value = undefined;
  };
  async function confirm(event: Event): Promise<void> {
    event.preventDefault();
    if (!action?.isReady || isActing) return;
    const element = ref.current!;
    dismiss();
    setActing(true);
    const { result, error } = await action.run();
    // Checks can take long, so the dialog may have been closed meanwhile.
    if (!element.open) return tell(error ? [{ ...error, tone: "bad" }] : (result ?? []));
    setActing(false);
    setFailure(error);
    if (!result) return;
    tell(result);
    close();
  }
  return (
    <dialog
      ref={ref}
      aria-labelledby="dialog-title"
      tabIndex={-1}
      onCancel={close}
      onClose={() => ref.current && close()}
      onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && confirm(event)}
    >
      <form onSubmit={confirm}>
        <h2 id="dialog-title">{title}</h2>
        {typeof children === "function" ? children(isActing) : children}
        <div role="alert">{failure && <Report tone="bad" {...failure} />}</div>
        <div class="row buttons">
          {action && (
            <span class="muted">
              {isActing ? "Working. It goes on if you close this." : "Ctrl+Enter confirms"}
            </span>
          )}
          <button type="button" class="push" onClick={close}>
            {action?.isReady && !isActing ? "Cancel" : "Close"}
          </button>
          {action && (
            <button class={action.isDangerous ? "danger" : "primary"} disabled={!action.isReady || isActing}>
              {action.label}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

interface TextFieldProps {
  label: string;
  value: string;
  onChange(value: string): void;
  isFirst?: boolean;
}

export const TextField = ({ label, value, onChange, isFirst }: TextFieldProps) => (
  <label class="field">
    {label}
    <textarea
      rows={4}
      value={value}
      data-first={isFirst}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
  </label>
);

export const Checkbox = ({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange(checked: boolean): void;
}) => (
  <label class="row">
    <input
      type="checkbox"
      checked={checked}
      onChange={({ currentTarget }) => onChange(currentTarget.checked)}
    />
    {label}
  </label>
);
