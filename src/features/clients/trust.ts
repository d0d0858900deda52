// A client asks before it follows a project's own settings, which can run programs and redirect its login.
import { ancestorsOf, childOf } from "../../base/paths.js";
import type { ProjectFiles } from "../agent-setup/project-files.js";

/** Whether the project has any of `names` in the directory where the command starts, or above it. */
export async function hasSettings(
  project: ProjectFiles,
  prefix: string,
  names: readonly string[],
): Promise<boolean> {
  const paths = names.flatMap((name) =>
    ["", ...ancestorsOf(childOf(prefix, name))].map((above) => childOf(above, name)),
  );
  return (await Promise.all(paths.map((path) => project.entry(path)))).some(Boolean);
}
