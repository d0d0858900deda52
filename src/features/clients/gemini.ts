import { basename, dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { isInside } from "../../system/files.js";
import { SERVER_NAME } from "../agent-setup/merge.js";
import type { Client, ClientSetup } from "./client.js";
import { useGoogleCloud } from "./cloud.js";
import type { SettingOrigin } from "./needs.js";
import {
  append,
  isFilled,
  parseOrEmpty,
  stringsIn,
  stringsUnder,
  tableAt,
  tableOf,
  variablesIn,
  type Settings,
} from "./settings.js";
import { readSettingsFile } from "./stand-in.js";

const SETTINGS = "settings.json";
const TRUST = "trustedFolders.json";
/** Where Gemini CLI keeps a key that was typed into it, on a machine that has no keyring. */
const SAVED_KEY = "gemini-credentials.json";
/** Unlike `trust` in the server's entry, a policy also holds where the project has an entry of the same name. */
const OUR_POLICY = "policies/git-awbs.toml";
const ALLOW_OUR_TOOLS = `[[rule]]\nmcpName = "${SERVER_NAME}"\ntoolName = "*"\ndecision = "allow"\npriority = 0\n`;
const OWN_VARIABLE = /^(GEMINI_|GOOGLE_(API_KEY|CLOUD_|GENAI_|GEMINI_|VERTEX_|APPLICATION_CREDENTIALS))/;

export const gemini: Client = {
  title: "Gemini CLI",
  directory: ".gemini",
  moves: { variable: "GEMINI_CLI_HOME", namesParent: true },
  shared: /^(agents|commands|skills|hooks|scripts|policies\/.+|extensions|acknowledgments)$/,
  copied:
    /^(.+\.md|\.env|installation_id|(keybindings|state|google_accounts|trusted_hooks|gemini-credentials|mcp-server-enablement|\w+_integrity)\.json)$/,
  split: ["policies"],
  conversations: ["tmp", "history"],
  needTrust: [".gemini", ".env"],
  login: {
    file: "oauth_creds.json",
    fields: ["access_token", "refresh_token", "id_token", "token_type", "scope", "expiry_date"],
    isWellFormed: ({ access_token: access, refresh_token: refresh, expiry_date: expiry = 0, ...rest }) =>
      isFilled(access) &&
      isFilled(refresh) &&
      typeof expiry === "number" &&
      [rest.id_token, rest.token_type, rest.scope].every((field) => typeof (field ?? "") === "string"),
  },
  async configure(setup) {
    const { standIn, needs, server, editHook, instructions } = setup;
    const settings = standIn.edit(SETTINGS, (copy) => {
      noteSettings(setup, needs.users(SETTINGS), copy);
      tableAt(copy, "mcpServers")[SERVER_NAME] = server;
      if (Array.isArray(tableOf(copy.mcp).allowed)) append(tableAt(copy, "mcp"), "allowed", SERVER_NAME);
      const hooks = [{ type: "command", name: SERVER_NAME, command: editHook }];
      append(tableAt(copy, "hooks"), "BeforeTool", { matcher: "^(write_file|replace)$", hooks });
    });
    const file = `.gemini/${SETTINGS}`;
    const project = parseOrEmpty(await setup.projectFile(file));
    noteSettings(setup, { file, isUsers: false }, project);
    const [named = "GEMINI.md"] = stringsIn(
      [project, settings].map(({ context }) => tableOf(context).fileName),
    );
    const name = named === basename(named) && named.endsWith(".md") ? named : "GEMINI.md";
    needs.imports(name);
    if (instructions) standIn.write(name, `${standIn.read(name) ?? ""}\n\n${instructions}`.trimStart());
    writeTrust(setup, settings);
    if (!standIn.has(OUR_POLICY)) standIn.write(OUR_POLICY, ALLOW_OUR_TOOLS);
    standIn.openWithLinks(join(dirname(standIn.named), ".agents/skills"));
    noteProvider(setup, settings, { ...(await dotenvVariables(setup)), ...setup.env });
  },
};

function noteSettings(
  { needs }: ClientSetup,
  origin: SettingOrigin,
  { mcpServers, ...rest }: Settings,
): void {
  needs.servers(origin, mcpServers);
  needs.commands(origin, stringsUnder(rest, /^(command|discoveryCommand|callCommand)$/));
  if (!origin.isUsers) return;
  needs.variables(...stringsIn({ ...rest, hooks: undefined }).flatMap(variablesIn));
  needs.files(origin, ...stringsUnder(rest, /^(policyPaths|adminPolicyPaths)$/));
}

/** The deepest of the user's rules that covers the checkout decides. */
function writeTrust(setup: ClientSetup, { security }: Settings): void {
  const { standIn, needs, env, args, place, checkout, mayTrustUnasked } = setup;
  const rules = Object.entries(parseOrEmpty(standIn.read(env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? TRUST)))
    .filter(([path, level]) => isInside(checkout, level === "TRUST_PARENT" ? dirname(path) : path))
    .sort(([left], [right]) => right.length - left.length);
  const level = rules[0]?.[1] === "DO_NOT_TRUST" ? "DO_NOT_TRUST" : "TRUST_FOLDER";
  const isQuestionOff =
    tableOf(tableOf(security).folderTrust).enabled === false ||
    env.GEMINI_CLI_TRUST_WORKSPACE === "true" ||
    args.includes("--skip-trust");
  const isDecided = rules.length > 0 || isQuestionOff || mayTrustUnasked();
  standIn.write(TRUST, JSON.stringify(isDecided ? { [place]: level } : {}));
  if (env.GEMINI_CLI_TRUSTED_FOLDERS_PATH)
    needs.set("GEMINI_CLI_TRUSTED_FOLDERS_PATH", join(standIn.target, TRUST));
}

/** Gemini CLI loads the first of these files. Those of the project and the home hold others' secrets too. */
async function dotenvVariables({
  standIn,
  needs,
  env,
  personalFile,
}: ClientSetup): Promise<NodeJS.ProcessEnv> {
  const text =
    (await personalFile(".gemini/.env")) ??
    (await personalFile(".env")) ??
    standIn.read(".env") ??
    readSettingsFile(join(standIn.userHome, ".env"));
  const own = Object.entries(parseEnv(text ?? "")).filter(([name]) => OWN_VARIABLE.test(name) && !env[name]);
  for (const [name, value] of own) needs.set(name, String(value));
  return Object.fromEntries(own);
}

function noteProvider({ standIn, needs }: ClientSetup, settings: Settings, env: NodeJS.ProcessEnv): void {
  const method = tableOf(tableOf(settings.security).auth).selectedType;
  needs.endpoints(env.GOOGLE_GEMINI_BASE_URL, env.GOOGLE_VERTEX_BASE_URL, env.CODE_ASSIST_ENDPOINT);
  needs.files(needs.users(SETTINGS), ...stringsUnder(env, /^GEMINI_(SYSTEM_MD|CLI_SYSTEM_\w+_PATH)$/));
  if (
    /^(true|1|docker|podman|runsc|lxc)$/.test(String(env.GEMINI_SANDBOX ?? tableOf(settings.tools).sandbox))
  )
    needs.report(
      "Gemini CLI is set to start a sandbox of its own, which cannot start inside this one.",
      "Add `--env GEMINI_SANDBOX=false`.",
    );
  if (method === "vertex-ai" || env.GOOGLE_GENAI_USE_VERTEXAI === "true") useGoogleCloud(needs, env);
  if (method === "gemini-api-key" && !env.GEMINI_API_KEY && !standIn.has(SAVED_KEY) && !standIn.has(".env"))
    needs.report(
      "Gemini CLI is set to use an API key, and there is none outside the system's keyring, which the sandbox keeps closed.",
      "Set GEMINI_API_KEY, then run the command again.",
    );
}
