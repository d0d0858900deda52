// What became of the reader's own actions. It stays until it is dismissed, the next action starts or the section changes.
import { computed, signal } from "@preact/signals";
import type { ErrorReport } from "../../../format/types.js";
import { route } from "./route.js";

export type Tone = "good" | "warn" | "bad" | "plain";

export interface Outcome {
  tone: Tone;
  message: string;
  hint?: string | undefined;
  paths?: readonly string[] | undefined;
}

export const outcomes = signal<Outcome[]>([]);

export const tell = (told: Outcome[]): void => void (outcomes.value = [...outcomes.value, ...told]);

export const dismiss = (): void => void (outcomes.value = []);

computed(() => route.value.section).subscribe(dismiss);

export const asWarnings = (warnings: readonly ErrorReport[]): Outcome[] =>
  warnings.map((warning) => ({ ...warning, tone: "warn" }));
