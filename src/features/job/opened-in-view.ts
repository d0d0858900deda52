// The view stands at the work tree's path, so a path that the user opens in the work tree is mounted inside the view.
import { relative } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { ancestorsOf, onDisk } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { isInside, lstat } from "../../system/files.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";

export function guardOpenedInView({ registry }: Context, { record }: Job, plan: SandboxPlan): void {
  plan.checks.push(({ reach }) => {
    const paths = reach.rules
      .filter(({ path, access }) => access !== "view" && isInside(path, plan.place))
      .map(({ path }) => relative(plan.place, path));
    const onTheWay = paths.flatMap((path) => [path, ...ancestorsOf(path)]).sort();
    // Bubblewrap would follow it while it makes the mount point.
    const link = onTheWay.find((path) => lstat(onDisk(record.path, path))?.isSymbolicLink());
    if (link !== undefined) {
      throw new AwbsError(
        "E_WORKSPACE",
        `${printable(link)} is a link in the view, so nothing can be opened at that path.`,
        "Lend it with --provide, or leave it out of --allow-read and --allow-write.",
      );
    }
    // A mount point is left behind as an empty file, which is not the agent's work.
    const added = paths.filter((path) => !record.uncollected.includes(path));
    record.uncollected.push(...added);
    const filed = added.length > 0 && registry.filedAt(record.path);
    if (filed) registry.save({ ...filed, uncollected: record.uncollected });
  });
}
