// What git-awbs must know about an agent client to let it work in the sandbox.
import type { ServerEntry } from "../agent-setup/merge.js";
import type { ClientNeeds } from "./needs.js";
import type { Settings } from "./settings.js";
import type { StandIn } from "./stand-in.js";

export interface Client {
  title: string;
  /** The name of its directory in the user's home. */
  directory: string;
  /** The variable that moves that directory. With `namesParent`, it names the directory above. */
  moves: { variable: string; namesParent?: boolean };
  /**
   * The entries of that directory that the client may read. They are listed, rather than those to hide, because
   * much of the rest quotes earlier sessions, and so files outside the view.
   */
  shared: RegExp;
  /** The entries of which it gets a copy. */
  copied: RegExp;
  /** Its subdirectories whose entries are shared or copied one by one, so that more can be made there. */
  split: readonly string[];
  /** The directories in which it keeps conversations. They last as long as the run's private home. */
  conversations: readonly string[];
  /** The settings of a project that it follows only once the user trusts that project. */
  needTrust: readonly string[];
  login: LoginFormat;
  /** Writes the client's settings, with our part in them, and says what they need. */
  configure(setup: ClientSetup): Promise<void>;
}

export interface LoginFormat {
  file: string;
  /** The fields that are taken back from the sandbox. Others could name a program or a server. */
  fields: readonly string[];
  isWellFormed(login: Settings): boolean;
  /** Given where a refresh token works only once. */
  renewal?: {
    /** When the access token runs out, in milliseconds since 1970. */
    expiry(login: Settings): unknown;
    /** The variables with which the client leaves this login unused. */
    unusedWith: RegExp;
  };
  /** The item of the macOS Keychain that holds it. `movedTo` is the value of the variable that moves the directory. */
  keychainItem?(movedTo: string | undefined): string;
}

export interface ClientSetup {
  standIn: StandIn;
  needs: ClientNeeds;
  /** The variables that the client would have outside. */
  env: NodeJS.ProcessEnv;
  args: readonly string[];
  /** Where the client finds the view, and where the user's own checkout is. */
  place: string;
  checkout: string;
  /** The entry for this project in a table by path. A linked work tree counts as its main one. */
  projectIn(table: unknown): Settings;
  /**
   * Call it if the user has never said whether to trust the repository. True if the view holds nothing to trust, so
   * that the question would be idle. Otherwise it warns, and the client must decide as it does outside.
   */
  mayTrustUnasked(): boolean;
  /** Our instructions, unless the view already holds them. */
  instructions: string | undefined;
  server: ServerEntry;
  /** The shell command that refuses an edit outside the write scope. */
  editHook: string;
  /** A file of the view as the trusted commit has it. An agent may have written it. */
  projectFile(path: string): Promise<string | undefined>;
  /** An untracked file of the user's checkout. */
  personalFile(path: string): Promise<string | undefined>;
}
