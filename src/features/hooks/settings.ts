// What the hooks need to know of this machine, as shell assignments.
import { shellWord } from "../../base/text.js";

const NAMES = ["node", "program", "home", "user_hooks", "trust", "guards"] as const;

/** `trust` is set on a server. `guards` names the hooks that check something; any others only forward. */
export type HookSettings = Record<(typeof NAMES)[number], string>;

/** The comment repeats the values for us to read back. */
export const settingsText = (settings: HookSettings): string =>
  `# ${JSON.stringify(settings)}\n${NAMES.map((name) => `awbs_${name}=${shellWord(settings[name])}\n`).join("")}`;

export function parseSettings(text: string | undefined): HookSettings | undefined {
  try {
    return JSON.parse(/^# (.*)/.exec(text!)![1]!) as HookSettings;
  } catch {
    return undefined;
  }
}
