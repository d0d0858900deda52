import { mcp } from "../../test/support/mcp.js";

export default async function toolCalls(bench) {
  const [input] = bench.inputs;
  const repo = await bench.database(input);
  const workspace = await repo.view({ read: input.read, write: input.write });
  bench.edit(workspace.dir, input);
  const { changesetId } = await repo.db.collect({ workspace: workspace.dir });
  const [host, agent] = [await mcp(repo, "--controller"), await mcp(repo, "--workspace", workspace.dir)];
  const calls = [
    [host, repo, "status", {}, ["status"]],
    [host, repo, "query", { terms: ["alloc"] }, ["index", "query", "alloc"]],
    [host, repo, "changeset_inspect", { changesetId }, ["changeset", "inspect", changesetId]],
    [agent, workspace, "search", { query: "alloc", in: "index" }, ["index", "query", "alloc"]],
    [agent, workspace, "status", {}, ["status"]],
  ];
  for (const [server, place, tool, options, words] of calls) {
    for (let round = 0; round < 20; round++) await server.call(tool, options);
    const { ours, cli } = await bench.compare({
      ours: () => server.call(tool, options),
      cli: () => bench.exec(place, "git-awbs", ...words, "--json"),
    });
    bench.report({
      work: `the ${server === host ? "controller" : "agent"}'s MCP tool \`${tool}\`, warm, ${input.size}`,
      ours: ours.median,
      baseline: cli.median,
      against: "the same by CLI",
      target: 0.1,
    });
  }
}
