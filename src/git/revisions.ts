/** The input that makes a Git command walk what `include` reach and `exclude` do not. */
export const revisions = (include: readonly string[], exclude: readonly string[]): string =>
  `${[...include, ...exclude.map((oid) => `^${oid}`)].join("\n")}\n`;
