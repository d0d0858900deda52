import { CURRENT_GIT } from "../support/programs.js";
import { World } from "../support/world.js";
import { Counter, runWithFault } from "./inject.js";
import { RACES, runInRace } from "./races.js";
import { SCENARIOS } from "./scenarios/index.js";

/**
 * One run of a scenario in a new world, with one `fault` or one `race`. Without a step to strike at, it measures
 * the command's steps and time.
 */
export async function trial(name, refs, trouble = {}) {
  const world = new World();
  let result;
  try {
    if (refs === "reftable") world.usePrograms(CURRENT_GIT);
    RACES[trouble.race]?.equip?.(world);
    const counter = new Counter(world);
    const options = { init: refs === "reftable" ? ["--ref-format=reftable"] : [] };
    const command = await SCENARIOS[name](world, options, counter.env);
    result = await (trouble.race ? runInRace : runWithFault)(command, counter, trouble);
    await command.check(result.answer);
    if (name.startsWith("session")) await counter.untilDaemonsEnd();
    return result;
  } catch (error) {
    const place = /test\/faults\/[^:]+:\d+/.exec((error.cause ?? error).stack) ?? "an unknown place";
    const message = `${name} on ${refs} with ${JSON.stringify(trouble)}, at ${place}: ${error.message}`;
    throw Object.assign(new Error(message, { cause: error }), { fired: result?.fired });
  } finally {
    await world.dispose();
  }
}
