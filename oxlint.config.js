/** The directories of src/, lowest first. Each may import only from those before it. */
const LAYERS = [
  "base",
  "hints",
  "system",
  "format",
  "git",
  "checkout",
  "crypto",
  "scope",
  "ledger",
  "rules",
  "workspace",
  "sandbox",
  "changeset",
  "remote",
  "rpc",
  "keys",
  "authority",
  "search-index",
  "context",
  "features",
  "database",
  "mcp",
  "ui",
  "cli",
];

const importsOnlyFromBelow = (layer, at) => ({
  files: [`src/${layer}/**`],
  rules: {
    "no-restricted-imports": [
      "error",
      { patterns: [{ regex: `^(\\.\\./)+(${LAYERS.slice(at + 1).join("|")})/` }] },
    ],
  },
});

export default {
  plugins: ["typescript", "unicorn", "oxc", "import"],
  categories: { correctness: "error" },
  ignorePatterns: ["dist", "src/format/generated", ".ci/tools"],
  rules: {
    "import/no-cycle": "error",
    "typescript/no-explicit-any": "error",
    eqeqeq: "error",
    "prefer-const": "error",
    "no-var": "error",
    "no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
  },
  overrides: LAYERS.slice(0, -1).map(importsOnlyFromBelow),
};
