import { CURRENT_GIT } from "../support/programs.js";
import { World } from "../support/world.js";
import { faultEnvironment, runWithFault, untilDaemonsEnd } from "./inject.js";
import { SCENARIOS } from "./scenarios.js";

/** One run of a scenario with one fault, in a new world. Without a fault, it measures the command's steps and time. */
export async function trial(name, refs, fault = {}) {
  const world = new World();
  let result;
  try {
    if (refs === "reftable") world.usePrograms(CURRENT_GIT);
    const env = faultEnvironment(world);
    const command = await SCENARIOS[name](
      world,
      {
        init: refs === "reftable" ? ["--ref-format=reftable"] : [],
      },
      env,
    );
    result = await runWithFault(command, env, fault);
    await command.check(result.answer);
    await untilDaemonsEnd(env);
    return result;
  } catch (error) {
    const message = `${name} on ${refs} with ${JSON.stringify(fault)}: ${error.message}`;
    throw Object.assign(new Error(message, { cause: error }), { fired: result?.fired });
  } finally {
    await world.dispose();
  }
}
