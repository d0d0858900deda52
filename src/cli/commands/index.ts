import type { Command } from "../command.js";
import * as apply from "./apply.js";
import * as authority from "./authority.js";
import * as bootstrap from "./bootstrap.js";
import * as changeset from "./changeset.js";
import * as check from "./check.js";
import * as clients from "./clients.js";
import * as completion from "./completion.js";
import * as db from "./db.js";
import * as hooks from "./hooks.js";
import * as init from "./init.js";
import * as ledger from "./ledger.js";
import * as log from "./log.js";
import * as ownChanges from "./own-changes.js";
import * as policy from "./policy.js";
import * as rebuild from "./rebuild.js";
import * as remote from "./remote.js";
import * as run from "./run.js";
import * as search from "./search.js";
import * as status from "./status.js";
import * as task from "./task.js";
import * as view from "./view.js";

/** In the order in which help and the reference list them. */
export const COMMANDS: readonly Command[] = [
  init,
  status,
  log,
  view,
  changeset,
  apply,
  check,
  run,
  ownChanges,
  search,
  task,
  policy,
  bootstrap,
  ledger,
  db,
  rebuild,
  hooks,
  remote,
  authority,
  clients,
  completion,
].flatMap(({ commands }) => commands);

export const GROUPS: Record<string, string> = {
  view: "Make and manage the directories that agents work in",
  changeset: "Collect, review and decide on proposed changes",
  check: "Manage the commands that work must pass before it lands",
  ledger: "Read and verify the signed record of operations",
  db: "Audit and mend the repository",
  authority: "Manage what signs the ledger",
  "authority key": "Manage signing keys",
  "authority session": "Keep the key in a daemon's memory",
  "db backups": "Manage the directories that clean-rebuild set aside",
  index: "Search the files of the trusted commit",
  summary: "Describe files, so that they can be found",
  task: "Record work that spans many views",
  policy: "Read and change the rules that the ledger holds",
  hooks: "Manage the hooks that guard the protected branch",
  agents: "Set up coding agents",
};

/** The first words of the commands, as `git awbs -h` groups them. */
export const SECTIONS: Record<string, readonly string[]> = {
  "Every day": ["run", "status", "changeset", "apply", "ui", "commit", "log", "run-log"],
  "Set up a repository": ["init", "check", "policy", "agents", "doctor", "completion"],
  "Direct agents' work": ["view", "task", "mcp"],
  "Find files": ["index", "show", "summary"],
  "Land or undo other changes": ["adopt", "revert", "restore"],
  "Share a chain": ["sync", "join"],
  "Verify and maintain": ["ledger", "db", "hooks", "authority"],
};

export const OVERVIEW = `The main job:
  git awbs init
  git awbs policy set --preset dev --read . --setup 'npm ci' --default-preset dev
  git awbs check add test -- npm test
  git awbs run --write src --apply -- claude`;
