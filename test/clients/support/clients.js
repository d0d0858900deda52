// How to set each client up against the scripted model, and how its tools are called.
import { appendFileSync } from "node:fs";

const json = (value) => JSON.stringify(value, null, 2);

export const claude = {
  program: "claude",
  profile: "claude-code",
  directory: ".claude",
  instructions: "CLAUDE.md",
  env: (model) => ({
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: "sk-ant-made-up",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_AUTOUPDATER: "1",
  }),
  settings: (_, more = {}) => ({ "settings.json": json(more) }),
  trust: (home, path) =>
    home.write({ ".claude.json": json({ projects: { [path]: { hasTrustDialogAccepted: true } } }) }),
  command: (prompt, ...more) => ["claude", ...more, "-p", prompt, "--allowedTools", "Bash,Edit,Write"],
  resume: (prompt) => claude.command(prompt, "--continue"),
  read: (path) => ({ tool: "Read", input: { file_path: path } }),
  edit: (path, from, to) => ({ tool: "Edit", input: { file_path: path, old_string: from, new_string: to } }),
  create: (path, content) => ({ tool: "Write", input: { file_path: path, content } }),
  shell: (command) => ({ tool: "Bash", input: { command } }),
  mcp: (name, input = {}) => ({ tool: `mcp__git-awbs__${name}`, input }),
};

const patch = (...lines) => ({
  tool: "apply_patch",
  input: ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n"),
});

export const codex = {
  program: "codex",
  profile: "codex",
  directory: ".codex",
  instructions: "AGENTS.md",
  env: () => ({ SCRIPTED_KEY: "sk-made-up" }),
  settings: (model, { top = "", provider = 'env_key = "SCRIPTED_KEY"' } = {}) => ({
    "config.toml": `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
${top}
[model_providers.scripted]
name = "Scripted"
base_url = "${model.url}/v1"
${provider}
`,
  }),
  trust: (home, path) =>
    appendFileSync(home.path(".codex/config.toml"), `[projects.${json(path)}]\ntrust_level = "trusted"\n`),
  command: (prompt, ...more) => ["codex", "exec", "--sandbox", "workspace-write", ...more, prompt],
  resume: (prompt) => codex.command(prompt, "resume", "--last"),
  read: (path) => codex.shell(`cat ${path}`),
  edit: (path, from, to) => patch(`*** Update File: ${path}`, "@@", `-${from}`, `+${to}`),
  create: (path, content) => patch(`*** Add File: ${path}`, `+${content.trimEnd()}`),
  shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
  mcp: (tool, input = {}) => ({ tool, namespace: "mcp__git_awbs", input }),
};

export const gemini = {
  program: "gemini",
  profile: "gemini",
  directory: ".gemini",
  instructions: "GEMINI.md",
  env: (model) => ({ GEMINI_API_KEY: "made-up", GOOGLE_GEMINI_BASE_URL: model.url }),
  settings: (_, more = {}) => ({
    "settings.json": `// Gemini CLI allows comments.\n${json({
      model: { name: "gemini-2.5-pro" },
      security: { auth: { selectedType: "gemini-api-key" } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      ...more,
    })}`,
  }),
  trust: (home, path) => home.write({ ".gemini/trustedFolders.json": json({ [path]: "TRUST_FOLDER" }) }),
  command: (prompt, ...more) => ["gemini", "--yolo", ...more, "-p", prompt],
  resume: (prompt) => gemini.command(prompt, "--resume", "latest"),
  read: (path) => ({ tool: "read_file", input: { file_path: path } }),
  edit: (path, from, to) => ({
    tool: "replace",
    input: { file_path: path, instruction: "Replace it.", old_string: from, new_string: to },
  }),
  create: (path, content) => ({ tool: "write_file", input: { file_path: path, content } }),
  shell: (command) => ({ tool: "run_shell_command", input: { command } }),
  mcp: (name, input = {}) => ({ tool: `mcp_git-awbs_${name}`, input }),
};

export const CLIENTS = [claude, codex, gemini];
