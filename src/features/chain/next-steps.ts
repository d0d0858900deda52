// The few commands that fit a repository which has just become a database. They are only suggested, never run.
import type { Context } from "../../context/context.js";
import type { InitResult } from "../../format/types.js";
import { asDirectory, isRegular } from "../../git/tree.js";
import * as hints from "../../hints/index.js";
import { findProgram } from "../../system/programs.js";
import { KNOWN_CLIENTS } from "../clients/known.js";

const MOST_MANIFEST_BYTES = 1024 * 1024;

interface Toolchain {
  /** The file at the top of the repository that shows it. */
  file: string;
  setup?: string;
  test: string;
  /** The test is suggested only if that file has a match. */
  testIf?: [file: string, pattern: RegExp];
}

const HAS_TEST_SCRIPT: Toolchain["testIf"] = ["package.json", /"test"\s*:\s*"(?!echo \\"Error: no test)/];
const VENV = "python3 -m venv .venv && .venv/bin/pip install";

/** The first that fits is taken. */
const TOOLCHAINS: readonly Toolchain[] = [
  {
    file: "pnpm-lock.yaml",
    setup: "pnpm install --frozen-lockfile",
    test: "pnpm test",
    testIf: HAS_TEST_SCRIPT,
  },
  { file: ".yarnrc.yml", setup: "yarn install --immutable", test: "yarn test", testIf: HAS_TEST_SCRIPT },
  { file: "yarn.lock", setup: "yarn install --frozen-lockfile", test: "yarn test", testIf: HAS_TEST_SCRIPT },
  { file: "package-lock.json", setup: "npm ci", test: "npm test", testIf: HAS_TEST_SCRIPT },
  {
    file: "uv.lock",
    setup: "uv sync --locked",
    test: "uv run --no-sync pytest",
    testIf: ["uv.lock", /"pytest"/],
  },
  { file: "Cargo.lock", setup: "cargo fetch --locked", test: "cargo test --offline" },
  { file: "Cargo.toml", setup: "cargo fetch", test: "cargo test --offline" },
  { file: "go.mod", setup: "go mod download", test: "go test ./..." },
  {
    file: "pyproject.toml",
    setup: `${VENV} -e . pytest`,
    test: ".venv/bin/pytest",
    testIf: ["pyproject.toml", /pytest/],
  },
  {
    file: "requirements.txt",
    setup: `${VENV} -r requirements.txt`,
    test: ".venv/bin/pytest",
    testIf: ["requirements.txt", /pytest/],
  },
  { file: "package.json", setup: "npm install --no-package-lock", test: "npm test", testIf: HAS_TEST_SCRIPT },
  { file: "Makefile", test: "make test", testIf: ["Makefile", /^test *:/m] },
];

export async function nextSteps({ repo, ledger }: Context): Promise<NonNullable<InitResult["next"]>> {
  const { objects, config, env } = repo;
  const { head, state } = await ledger.read();
  const { protectedBranch, follow } = await state.file("policy");
  const top = await objects.tree(await objects.treeOf(head.entry.trustedCommit));
  const matches = async ([file, pattern]: [string, RegExp]): Promise<boolean> => {
    const entry = top.get(file);
    if (!isRegular(entry) || (await objects.sizeOf(entry!.oid))! > MOST_MANIFEST_BYTES) return false;
    return pattern.test(await objects.text(entry!.oid, "blob"));
  };
  const { setup, test, testIf } = TOOLCHAINS.find(({ file }) => top.has(file)) ?? {};
  const remote = config.get(`branch.${protectedBranch}.remote`);
  const upstream = config.get(`branch.${protectedBranch}.merge`)?.replace(/^refs\/heads\//, "");
  const directories = [...top]
    .filter(([name, entry]) => asDirectory(entry) && /^\w[\w.-]*$/.test(name))
    .map(([name]) => name);
  const source =
    ["src", "lib", "packages", "app"].find((name) => directories.includes(name)) ?? directories[0] ?? ".";
  const program = KNOWN_CLIENTS.find(({ agent }) => findProgram(env, agent))?.agent ?? "sh";
  const steps = [
    !follow &&
      remote &&
      remote !== "." &&
      upstream && {
        purpose: `If ${protectedBranch} moves by pull request, follow it and land work on branches`,
        command: hints.followCommand(`${remote}/${upstream}`),
      },
    setup && {
      purpose: "Install the dependencies once for all agents",
      command: hints.setupCommand(setup),
    },
    test &&
      (!testIf || (await matches(testIf))) && {
        purpose: "Land only what passes the tests",
        command: hints.testCheckCommand(test.split(" ")),
      },
    {
      purpose: `Start ${program === "sh" ? "an agent in place of sh" : "an agent"}, which may read everything and change ${source === "." ? "it" : source}`,
      command: hints.firstRunCommand(source, program),
    },
  ];
  return steps.filter((step) => !!step);
}
