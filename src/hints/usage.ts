// Where to find a command's help, or the ids that it takes.
import { awbs, git } from "./quoting.js";

const LISTINGS = {
  backups: "`git awbs db backups list`",
  changesets: "`git awbs changeset list --all`",
  earlierChains: "`git awbs ledger inspect 0`",
  entries: "`git awbs log`",
  keys: "`git awbs authority key list`",
  openViews: "`git awbs view list`",
  policy: "`git awbs policy show`",
  problems: "`git awbs doctor`",
  tasks: "`git awbs task list --all`",
  views: "`git awbs view list --all`",
};

export const help = (commandName = ""): string =>
  `See ${commandName ? awbs`${commandName.split(" ")} --help` : awbs`-h`}.`;

export const list = (what: keyof typeof LISTINGS): string => `Run ${LISTINGS[what]}.`;

export const onlyForController = (commandName: string): string =>
  `${awbs`${commandName.split(" ")}`} is the controller's, and does not run inside a workspace.`;

export const nameBareRepository = (gitDir: string): string =>
  `If you trust it, name it before \`awbs\` in the command, as in ${git`--git-dir=${gitDir} awbs status`}.`;
