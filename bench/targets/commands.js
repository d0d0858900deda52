// Every command through every interface. It has no baseline: it shows where the time goes.
import { COMMANDS } from "../../dist/cli/commands/index.js";
import { syntaxOf } from "../../dist/cli/syntax.js";
import { controllerToken, recoverySecret, startSession } from "../../test/support/authority.js";
import { mcp } from "../../test/support/mcp.js";
import { duration, median, printRow } from "../bench.js";
import { agentTour, tour } from "../tour.js";

const INTERFACES = ["Command", "Library", "Library and daemon", "MCP"];
const TOOLS = {
  "index query": "query",
  "index find": "find",
  "index outline": "outline",
  "index links": "links",
  show: "read",
  "run-log": "run_log",
  "db audit": "audit",
};

function commandLine(name, options) {
  const { flags, positionals } = syntaxOf(COMMANDS.find((command) => command.name === name));
  const given = ({ key }) => [options[key] ?? []].flat();
  return [
    ...name.split(" "),
    "--json",
    ...flags.flatMap((flag) => given(flag).map((value) => flag.label + (value === true ? "" : `=${value}`))),
    ...positionals.flatMap((positional) => [
      ...(positional.key === "command" ? ["--"] : []),
      ...given(positional),
    ]),
  ];
}

class Stopwatch {
  rows = new Map();

  async time(column, name, note, work) {
    const row = [`\`${name}\``, note].filter(Boolean).join(" ");
    const cells = this.rows.get(row) ?? this.rows.set(row, {}).get(row);
    const started = performance.now();
    const result = await work();
    (cells[column] ??= []).push(performance.now() - started);
    return result;
  }

  print(title) {
    for (const [row, cells] of this.rows) {
      const medians = INTERFACES.map((column) => (cells[column] ? duration(median(cells[column])) : ""));
      printRow([title, ...INTERFACES], [row, ...medians]);
    }
  }
}

async function tourAll(bench, repo, input, watch) {
  const command = (name, _, options = {}, note) =>
    watch.time("Command", name, note, () =>
      JSON.parse(bench.exec(repo, "git-awbs", ...commandLine(name, options))),
    );
  const library = (column, db) => (name, method, options, note) =>
    watch.time(column, name, note, () => db[method](options));
  const host = await mcp(repo, "--controller");
  const tool = (name, method, options = {}, note) => {
    const toolName = TOOLS[name] ?? name.replace(" ", "_");
    if (!host.tools.some((offered) => offered.name === toolName)) return repo.db[method](options);
    const given = name === "summary set" ? { summaries: [options] } : options;
    return watch.time("MCP", name, note, () => host.call(toolName, given));
  };
  const agent = async (workspace) => {
    const server = await mcp(repo, "--workspace", workspace);
    await agentTour(input, (name, options = {}, note = "") =>
      watch.time("MCP", name, `${note} (an agent's tool)`.trim(), () => server.call(name, options)),
    );
  };
  const repeat = async (client) => {
    for (let round = 0; round < Math.ceil(bench.rounds / 3); round++) await tour(bench, repo, input, client);
  };
  await repeat({ call: command });
  await repeat({ call: library("Library", repo.db) });
  await repeat({ call: tool, agent });
  await watch.time("Library", "authority session start", "", () => startSession(repo));
  const db = await repo.open({ controllerToken });
  await repeat({ call: library("Library and daemon", db) });
  await watch.time("Library", "authority session stop", "", () => db.stopSession());
  const out = bench.world.freshPath("keys");
  await watch.time("Library", "authority key export", "", () => db.exportKey({ out, recoverySecret }));
  return command;
}

/** What is done once for a database, by command. */
async function setUp(bench, repo, input, command, watch) {
  const { world } = bench;
  const once = (name, place, ...args) =>
    watch.time("Command", name, "", () => bench.exec(place, "git-awbs", ...name.split(" "), ...args));
  await once("init", bench.clone(input));
  const remote = world.freshPath("remote");
  world.place().git("clone", "--quiet", "--bare", input.source, remote);
  repo.git("remote", "add", "shared", remote);
  await command("sync", "sync", { remote: "shared" }, "the first time");
  await command("sync", "sync", {}, "with nothing new");
  await once("join", bench.clone({ source: remote }), "--trust", repo.chainId);
  await once("db clean-rebuild", repo);
}

export default async function commands(bench) {
  for (const input of bench.inputs) {
    const watch = new Stopwatch();
    const repo = await bench.database(input);
    await setUp(bench, repo, input, await tourAll(bench, repo, input, watch), watch);
    watch.print(`On ${input.size}`);
  }
}
