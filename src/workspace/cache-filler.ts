// The program that adds a large view to the cache while its maker goes on. It reads a CacheFilling on standard input.
import { json } from "node:stream/consumers";
import type { ScopeRules } from "../format/types.js";
import { Repository } from "../git/repository.js";
import { Scope } from "../scope/scope.js";
import { withLease } from "./cache-lease.js";
import { Layers } from "./layers.js";

export interface CacheFilling {
  gitDir: string;
  workTree: string | null;
  baseTree: string;
  rules: ScopeRules;
}

const { gitDir, workTree, baseTree, rules } = (await json(process.stdin)) as CacheFilling;
const repo = await Repository.open(workTree ?? gitDir, {
  env: process.env,
  onProgress: () => undefined,
  location: { GIT_DIR: gitDir, GIT_WORK_TREE: workTree ?? undefined },
});
try {
  await withLease(repo, (lease) => Layers.of(repo, lease, new Scope(rules)).show(baseTree));
} finally {
  await repo.close();
}
