import { join } from "node:path";
import canonicalize from "canonicalize";
import { parse, stringify } from "smol-toml";
import { sha256 } from "../../base/hash.js";
import { SERVER_NAME } from "../agent-setup/merge.js";
import type { Client, ClientSetup } from "./client.js";
import { useAws } from "./cloud.js";
import type { SettingOrigin } from "./needs.js";
import {
  append,
  isFilled,
  listOf,
  parseOrEmpty,
  stringsUnder,
  tableAt,
  tableOf,
  type Settings,
  type Syntax,
} from "./settings.js";

const CONFIG = "config.toml";
const HOOKS = "hooks.json";
const HOOK_TIMEOUT_SECONDS = 60;
/** Where Codex looks for a model that runs on this machine. */
const LOCAL_PROVIDERS: Record<string, string> = {
  ollama: "http://localhost:11434",
  lmstudio: "http://localhost:1234",
};

/** Integers and floats stay what they were, because Codex tells them apart. */
const TOML: Syntax = {
  parse: (text) => parse(text, { integersAsBigInt: true }),
  format: (settings) => stringify(settings, { numbersAsFloat: true }),
};

export const codex: Client = {
  title: "Codex",
  directory: ".codex",
  moves: { variable: "CODEX_HOME" },
  shared: /^(agents|prompts|hooks|scripts|themes|packages|skills\/(?!\.system$).+|plugins\/(?!data$).+)$/,
  copied: /^(.+\.(md|toml|rules)|(hooks|models_cache|version)\.json|installation_id|\.env|\.\w+_migration)$/,
  // Codex writes its built-in skills to skills/.system as it starts.
  split: ["rules", "skills", "plugins"],
  conversations: ["sessions", "archived_sessions"],
  needTrust: [".codex"],
  login: {
    file: "auth.json",
    fields: ["auth_mode", "OPENAI_API_KEY", "tokens", "last_refresh"],
    isWellFormed({ tokens, OPENAI_API_KEY: key, auth_mode: mode, last_refresh: time }) {
      if (![key, mode, time].every((field) => typeof (field ?? "") === "string")) return false;
      const { access_token: access, refresh_token: refresh } = tableOf(tokens);
      return tokens ? isFilled(access) && isFilled(refresh) : isFilled(key);
    },
    renewal: {
      expiry({ tokens }) {
        const [, claims = ""] = String(tableOf(tokens).access_token).split(".");
        return Number(parseOrEmpty(Buffer.from(claims, "base64url").toString()).exp) * 1000;
      },
      unusedWith: /^CODEX_(API_KEY|ACCESS_TOKEN)$/,
    },
  },
  async configure(setup) {
    const { standIn, needs, place, projectIn, mayTrustUnasked, server, instructions } = setup;
    const config = standIn.edit(
      CONFIG,
      (copy) => {
        // The user's own entry of that name is the controller's server.
        delete tableAt(copy, "mcp_servers")[SERVER_NAME];
        noteSettings(setup, needs.users(CONFIG), copy);
        // Codex begins its turn without a server that is slow to start, unless that server is required.
        const terms = { required: true, default_tools_approval_mode: "approve" };
        tableAt(copy, "mcp_servers")[SERVER_NAME] = { ...server, ...terms };
        const project = projectIn(copy.projects);
        if (project.trust_level === undefined && mayTrustUnasked()) project.trust_level = "trusted";
        copy.projects = { [place]: project };
        addHook(setup, copy);
        useLoginFile(setup, copy);
      },
      { syntax: TOML },
    );
    if (instructions) {
      // Codex reads the first of the two that is not empty.
      const name = standIn.read("AGENTS.override.md")?.trim() ? "AGENTS.override.md" : "AGENTS.md";
      standIn.write(name, `${standIn.read(name) ?? ""}\n\n${instructions}`.trimStart());
    }
    noteSettings(setup, needs.users(HOOKS), parseOrEmpty(standIn.read(HOOKS)));
    for (const [name, syntax] of [[CONFIG, TOML], [HOOKS]] as const) {
      const file = `.codex/${name}`;
      const settings = parseOrEmpty(await setup.projectFile(file), syntax);
      delete tableOf(settings.mcp_servers)[SERVER_NAME];
      noteSettings(setup, { file, isUsers: false }, settings);
    }
    standIn.openWithLinks(join(standIn.userHome, ".agents/skills"));
    noteProvider(setup, config);
  },
};

function noteSettings(
  { needs }: ClientSetup,
  origin: SettingOrigin,
  { mcp_servers: servers, ...rest }: Settings,
): void {
  needs.servers(origin, servers);
  needs.commands(origin, stringsUnder(rest, /^(command|args|notify)$/));
  if (origin.isUsers) needs.files(origin, ...stringsUnder(rest, /_file$|^model_catalog_json$/));
}

/** Codex runs a hook only if the configuration holds its hash, under a key that says where the hook is defined. */
function addHook({ standIn, editHook }: ClientSetup, config: Settings): void {
  const handler = { type: "command", command: editHook, timeout: HOOK_TIMEOUT_SECONDS, async: false };
  const group = { matcher: "apply_patch", hooks: [handler] };
  const hash = sha256(canonicalize({ event_name: "pre_tool_use", ...group })!);
  const add = (name: string, settings: Settings, added: object): void => {
    const index = listOf(tableAt(settings, "hooks").PreToolUse).length;
    append(tableAt(settings, "hooks"), "PreToolUse", added);
    const trust = tableAt(config, "hooks", "state");
    // The user's own hooks stay trusted where the directory has another path inside.
    for (const [key, state] of Object.entries(trust))
      if (key.startsWith(`${standIn.real}/`)) trust[standIn.target + key.slice(standIn.real.length)] = state;
    for (const directory of [standIn.named, standIn.target])
      trust[`${join(directory, name)}:pre_tool_use:${index}:0`] = { trusted_hash: `sha256:${hash}` };
  };
  // Codex warns when one directory defines hooks in both files.
  if (standIn.has(HOOKS)) standIn.edit(HOOKS, (hooks) => add(HOOKS, hooks, group));
  else add(CONFIG, config, { ...group, hooks: [{ ...handler, timeout: BigInt(HOOK_TIMEOUT_SECONDS) }] });
}

function useLoginFile({ standIn, needs }: ClientSetup, config: Settings): void {
  if (config.cli_auth_credentials_store !== "keyring" && config.cli_auth_credentials_store !== "auto") return;
  config.cli_auth_credentials_store = "file";
  if (standIn.read(codex.login.file) === undefined)
    needs.report(
      "Codex keeps its login in the system's keyring, which the sandbox keeps closed.",
      `Set cli_auth_credentials_store = "file" in ${join(standIn.named, CONFIG)}, then run \`codex login\`.`,
    );
}

/** Only the provider that this command uses gets its key and its address. */
function noteProvider(setup: ClientSetup, config: Settings): void {
  const { standIn, needs, args, env } = setup;
  const profile = optionValues(args, "-p", "--profile").at(-1) ?? String(config.profile);
  const named = parseOrEmpty(standIn.read(`${profile}.config.toml`), TOML);
  noteSettings(setup, needs.users(`${profile}.config.toml`), named);
  const overrides = optionValues(args, "-c", "--config").map((pair) =>
    parseOrEmpty(
      pair.replace(/=\s*([^"'[{\s].*)/s, (_, bare: string) => `=${JSON.stringify(bare)}`),
      TOML,
    ),
  );
  const layers = [config, tableOf(tableOf(config.profiles)[profile]), named, ...overrides];
  const last = (key: string): unknown => layers.findLast((layer) => key in layer)?.[key];
  const local = optionValues(args, "--local-provider").at(-1) ?? last("oss_provider") ?? "ollama";
  const name = String(args.includes("--oss") ? local : last("model_provider"));
  const provider = Object.assign(
    {},
    ...layers.map((layer) => tableOf(layer.model_providers)[name]),
  ) as Settings;
  needs.variables(...stringsUnder(provider, /^(env_key|env_http_headers)$/));
  needs.endpoints(provider.base_url ?? env.CODEX_OSS_BASE_URL ?? LOCAL_PROVIDERS[name]);
  needs.endpoints(last("openai_base_url"), last("chatgpt_base_url"), env.OPENAI_BASE_URL);
  needs.endpoints(env.CODEX_REFRESH_TOKEN_URL_OVERRIDE);
  needs.files(needs.users(CONFIG), env.CODEX_CA_CERTIFICATE);
  if (name.startsWith("amazon-bedrock")) useAws(needs, env, stringsUnder(provider, /^region$/));
}

const optionValues = (args: readonly string[], ...flags: string[]): string[] =>
  args.flatMap((word, index) => {
    if (flags.includes(word)) return args[index + 1] ?? [];
    return flags.some((flag) => word.startsWith(`${flag}=`)) ? word.slice(word.indexOf("=") + 1) : [];
  });
