import assert from "node:assert/strict";
import { SAMPLE } from "../../test/support/world.js";
import { growLedger, peakMemory } from "../long-ledger.js";

const ENTRIES = 10_000;
const BASELINE_COMMITS = 100;

export default async function verify(bench) {
  const repo = await bench.world.database(SAMPLE, { config: { "maintenance.auto": "false" } });
  await growLedger(repo, ENTRIES + 1);
  const { allowedSigners } = await repo.db.exportKey({ allowedSigners: true });
  const signers = bench.world.place().write({ signers: allowedSigners }).path("signers");
  const log = [
    "-c",
    `gpg.ssh.allowedSignersFile=${signers}`,
    "log",
    "--first-parent",
    `-${BASELINE_COMMITS}`,
    "--format=%G?",
    "refs/awbs/ledger",
  ];
  const { ours, git } = await bench.compare(
    {
      ours: () =>
        assert.equal(
          JSON.parse(bench.exec(repo, "git-awbs", "ledger", "verify", "--json")).entries,
          ENTRIES + 1,
        ),
      git: () => assert.match(repo.git(...log), /^(G\n?)+$/),
    },
    { rounds: 5, warmUp: 1 },
  );
  bench.report({
    work: "`ledger verify`, 10,000 entries, per entry",
    ours: ours.median / ENTRIES,
    baseline: git.median / BASELINE_COMMITS,
    against: "`git log --format=%G?`",
    target: 0.02,
    notes: `peak memory: ${peakMemory(repo, "ledger", "verify")} MB`,
  });
}
