import { dirname, join } from "node:path";
import { sha256 } from "../../base/hash.js";
import { upFrom } from "../../system/files.js";
import { SERVER_NAME } from "../agent-setup/merge.js";
import type { Client, ClientSetup } from "./client.js";
import { useAws, useAzure, useGoogleCloud } from "./cloud.js";
import type { SettingOrigin } from "./needs.js";
import {
  append,
  isFilled,
  isTable,
  parseOrEmpty,
  stringsUnder,
  tableAt,
  tableOf,
  type Settings,
} from "./settings.js";

const OUR_RULE = "rules/git-awbs.md";
const STATE = ".claude.json";
const COMMAND_KEYS =
  /^(command|args|apiKeyHelper|otelHeadersHelper|(aws|gcp)AuthRefresh|awsCredentialExport)$/;
/** What the state file keeps about a project, but for the user's choices: names of files, prompts and figures. */
const PROJECT_HISTORY = /^(history|exampleFiles|last[A-Z]|activeWorktreeSession)/;

export const claudeCode: Client = {
  title: "Claude Code",
  directory: ".claude",
  moves: { variable: "CLAUDE_CONFIG_DIR" },
  shared:
    /^([^/]+\.md|agents|commands|skills|hooks|scripts|output-styles|themes|workflows|local|rules\/.+|plugins\/(?!data$).+)$/,
  copied: /^(keybindings|policy-limits|.*settings.*|plugins\/.+)\.json$/,
  split: ["rules", "plugins"],
  conversations: ["projects", "plans", "todos", "tasks", "file-history"],
  needTrust: [".claude", ".mcp.json"],
  login: {
    file: ".credentials.json",
    fields: ["claudeAiOauth", "mcpOAuth"],
    isWellFormed({ claudeAiOauth: account, mcpOAuth: servers }) {
      const { accessToken, refreshToken } = tableOf(account);
      if (servers !== undefined && !isTable(servers)) return false;
      return account === undefined ? servers !== undefined : isFilled(accessToken) && isFilled(refreshToken);
    },
    renewal: {
      expiry: ({ claudeAiOauth }) => tableOf(claudeAiOauth).expiresAt,
      unusedWith: /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_(OAUTH_TOKEN|USE_(BEDROCK|VERTEX|FOUNDRY)))$/,
    },
    keychainItem: (movedTo) =>
      `Claude Code-credentials${movedTo ? `-${sha256(movedTo.normalize()).slice(0, 8)}` : ""}`,
  },
  async configure(setup) {
    const { standIn, needs, editHook, instructions } = setup;
    if (instructions && !standIn.has(OUR_RULE)) standIn.write(OUR_RULE, instructions);
    const settings = standIn.edit("settings.json", (copy) => {
      noteSettings(setup, needs.users("settings.json"), copy);
      const hooks = [{ type: "command", command: editHook }];
      append(tableAt(copy, "hooks"), "PreToolUse", { matcher: "Write|Edit|MultiEdit|NotebookEdit", hooks });
      append(tableAt(copy, "permissions"), "allow", `mcp__${SERVER_NAME}`);
      append(copy, "enabledMcpjsonServers", SERVER_NAME);
      // Root's /proc is partly covered in our sandbox, so Claude Code's own cannot mount a new one and must keep ours.
      if (process.getuid!() === 0) tableAt(copy, "sandbox").enableWeakerNestedSandbox = true;
    });
    writeState(setup);
    needs.imports("CLAUDE.md");
    // Claude Code also reads the instructions in the directories above a project.
    for (const above of upFrom(dirname(setup.checkout)))
      needs.files(needs.users("settings.json"), join(above, "CLAUDE.md"), join(above, "CLAUDE.local.md"));

    const projects = (file: string): SettingOrigin => ({ file, isUsers: false });
    const [shared, local] = [".claude/settings.json", ".claude/settings.local.json"];
    const personal = parseOrEmpty(await setup.personalFile(local));
    noteSettings(setup, projects(shared), parseOrEmpty(await setup.projectFile(shared)));
    noteSettings(setup, { file: local, isUsers: true }, personal);
    needs.servers(projects(".mcp.json"), parseOrEmpty(await setup.projectFile(".mcp.json")).mcpServers);
    noteProvider(setup, {
      ...setup.env,
      ...tableOf(settings.env),
      ...tableOf(personal.env),
    } as NodeJS.ProcessEnv);
  },
};

function noteSettings({ needs }: ClientSetup, origin: SettingOrigin, settings: Settings): void {
  needs.commands(origin, stringsUnder(settings, COMMAND_KEYS));
  if (origin.isUsers) needs.files(origin, ...stringsUnder(settings.extraKnownMarketplaces, /^path$/));
}

/** The state file holds the user's MCP servers and the trust in each project. Only this project comes along. */
function writeState(setup: ClientSetup): void {
  const { standIn, needs, place, checkout, projectIn, mayTrustUnasked, server } = setup;
  const from = join(standIn.movedTo ? standIn.real : standIn.userHome, STATE);
  const change = (state: Settings): void => {
    const choices = Object.entries(projectIn(state.projects));
    const project = Object.fromEntries(choices.filter(([key]) => !PROJECT_HISTORY.test(key)));
    for (const { mcpServers } of [state, project]) needs.servers(needs.users(from), mcpServers);
    // At this level ours also takes the place of a server of the same name in the project's .mcp.json.
    tableAt(project, "mcpServers")[SERVER_NAME] = { type: "stdio", ...server };
    const above = Array.from(upFrom(checkout), (directory) => tableOf(tableOf(state.projects)[directory]));
    const isTrusted = [project, ...above].some((entry) => entry.hasTrustDialogAccepted === true);
    state.projects = { [place]: { ...project, hasTrustDialogAccepted: isTrusted || mayTrustUnasked() } };
    tableAt(state, "mcpServers")[SERVER_NAME] = { type: "stdio", ...server };
    delete state.githubRepoPaths;
  };
  standIn.edit(STATE, change, { from });
  standIn.linkInHome(STATE, join(standIn.target, STATE));
}

function noteProvider({ needs }: ClientSetup, env: NodeJS.ProcessEnv): void {
  const uses = (provider: string): boolean =>
    /^(1|true|yes|on)$/i.test(`${env[`CLAUDE_CODE_USE_${provider}`]}`);
  needs.endpoints(...stringsUnder(env, /^ANTHROPIC_(\w+_)?BASE_URL$/));
  needs.files(
    needs.users("settings.json"),
    ...stringsUnder(env, /^(CLAUDE_CODE_CLIENT_(CERT|KEY)|NODE_EXTRA_CA_CERTS)$/),
  );
  if (uses("BEDROCK") || uses("MANTLE") || uses("ANTHROPIC_AWS")) useAws(needs, env);
  if (uses("VERTEX")) useGoogleCloud(needs, env);
  if (uses("FOUNDRY")) useAzure(needs, env);
}
