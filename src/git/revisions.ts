/** Standard input for a Git command that is to walk the commits reachable from `include` and not from `exclude`. */
export const revisions = (include: readonly string[], exclude: readonly string[]): string =>
  `${[...include, ...exclude.map((oid) => `^${oid}`)].join("\n")}\n`;
