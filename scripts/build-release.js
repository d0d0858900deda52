// Builds the real 0.1.0 from this project's history, for the tests of the upgrade. A clone may lack its commit.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { isReleaseBuilt, RELEASE } from "../test/support/programs.js";

const COMMIT = "ef1646b";

const archive = !isReleaseBuilt() && spawnSync("git", ["archive", COMMIT], { maxBuffer: 2 ** 28 });
if (archive.status === 0) {
  mkdirSync(RELEASE, { recursive: true });
  execFileSync("tar", ["-x"], { cwd: RELEASE, input: archive.stdout });
  execFileSync(process.execPath, ["scripts/ensure-built.js"], { cwd: RELEASE, stdio: "inherit" });
}
