// Inputs of other shapes than the Linux tree. Each is a stream for `git fast-import`, and a view of the result.
import { createCipheriv } from "node:crypto";
import { SAMPLE } from "../test/support/world.js";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

export const numberedFiles = (count, path, text = "") =>
  Object.fromEntries(times(count, (index) => [path(index), `${text}${index}\n`]));

/** The same bytes each time, which do not compress. */
const noise = (seed, bytes) =>
  createCipheriv("aes-128-ctr", Buffer.alloc(16, seed), Buffer.alloc(16)).update(Buffer.alloc(bytes));

const commit = (files, index = 0) => [
  `commit refs/heads/main\ncommitter bench <> ${1_600_000_000 + index * 60} +0000\ndata 0\n`,
  ...Object.entries(files).flatMap(([path, content]) => [
    `M 100644 inline ${path}\ndata ${content.length}\n`,
    content,
  ]),
  "\n",
];

const smallPackage = (index) => ({
  [`packages/p${index}/package.json`]: `{ "name": "p${index}", "main": "src/index.js" }\n`,
  [`packages/p${index}/README.md`]: `# Package ${index}\n`,
  [`packages/p${index}/src/index.js`]: `import "p${index >> 1}";\nexport * from "./part.js";\n`,
  [`packages/p${index}/src/part.js`]: `export function part${index}() {}\n`,
  [`packages/p${index}/test/part.test.js`]: `import { part${index} } from "../src/part.js";\n`,
});

const VIEW = { read: ["docs"], write: ["src"], edited: "src/a.txt", outlined: "docs/guide.md" };

export const OTHER_INPUTS = {
  flat: {
    ...VIEW,
    stream: () => commit({ ...SAMPLE, ...numberedFiles(50_000, (index) => `src/${index}`) }),
  },
  binaries: {
    ...VIEW,
    stream: () =>
      commit({
        ...SAMPLE,
        ...Object.fromEntries(times(3, (index) => [`src/${index}.bin`, noise(index, 100 * 1024 ** 2)])),
      }),
  },
  history: {
    ...VIEW,
    stream: () => [
      ...commit(SAMPLE),
      ...times(20_000, (index) =>
        commit({ [`lib/${index % 50}/${index % 2000}`]: `${index}\n` }, index),
      ).flat(),
    ],
  },
  packages: {
    read: ["."],
    write: ["packages/p7"],
    edited: "packages/p7/README.md",
    outlined: "packages/p7/src/index.js",
    stream: () => commit(Object.assign({}, ...times(2000, smallPackage))),
  },
  views: { ...VIEW, openViews: 1000, stream: () => commit(SAMPLE) },
  changes: { ...VIEW, newFiles: 20_000, stream: () => commit(SAMPLE) },
};
