import type { Context } from "../../context/context.js";
import { PIPE } from "../../rpc/view-protocol.js";
import { LAUNCH_PIPES } from "../../sandbox/launch.js";
import { runTool } from "../../workspace/overlay.js";
import type { Stage } from "../job-plan/stage.js";

const made = new WeakMap<Stage, Promise<unknown>>();

/** Makes the named pipes of a job in its stage, once. Node needs a process for that, so a job asks for them early. */
export function makePipes({ repo }: Context, stage: Stage): Promise<unknown> {
  if (!made.has(stage)) {
    const making = runTool(["mkfifo", ...LAUNCH_PIPES, PIPE], { cwd: stage.directory, env: repo.env });
    // A failure is reported to whoever waits for the pipes.
    const ended = making.catch(() => undefined);
    stage.defer(() => ended);
    made.set(stage, making);
  }
  return made.get(stage)!;
}
