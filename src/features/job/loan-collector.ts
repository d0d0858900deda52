// The program that takes the lent files out of a killed run's home. Its argument is a Loan.
import { Repository } from "../../git/repository.js";
import { signalCommand } from "../../sandbox/command-process.js";
import { takeBackLoans } from "../../sandbox/private-home.js";
import { Registry } from "../../workspace/registry.js";

export interface Loan {
  gitDir: string;
  /** AWBS_HOME. */
  stateHome: string;
  workspace: string;
  /** The process that was killed. */
  runner: string;
  home: string;
  stage: string;
}

const { gitDir, stateHome, workspace, runner, home, stage } = JSON.parse(process.argv[2]!) as Loan;
// Nothing may be running in the home meanwhile.
signalCommand(stage, "SIGKILL");
const repo = await Repository.open(gitDir, {
  env: process.env,
  onProgress: () => undefined,
  location: { GIT_DIR: gitDir },
});
try {
  await repo.writeLock.hold(async () => {
    // If the run has been resumed since, the files are the new round's.
    if (new Registry(repo, stateHome).filedAt(workspace)?.runner === runner) takeBackLoans(home);
  });
} finally {
  await repo.close();
}
