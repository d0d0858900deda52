// Every text that names a command of git-awbs, as a function of the facts that it needs.
export * from "./authority.js";
export * from "./branch.js";
export * from "./changesets.js";
export * from "./command-lines.js";
export * from "./landing.js";
export * from "./ledger.js";
export * from "./policy.js";
export * from "./remotes.js";
export * from "./review-page.js";
export * from "./runs.js";
export * from "./search.js";
export * from "./tasks.js";
export * from "./usage.js";
export * from "./views.js";
