// From the options of `policy set`, as people type them, to a request for the authority.
import { parseDuration } from "../../base/duration.js";
import { decodeText } from "../../base/encoding.js";
import { AwbsError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { SigningOptions } from "../../context/signing.js";
import { repositoryPath } from "../../context/user-paths.js";
import { repositoryPattern } from "../../context/user-patterns.js";
import type { PolicyFile, PolicyRequest, PolicySetOptions, Preset } from "../../format/types.js";
import { parseRecord } from "../../format/validate.js";
import * as hints from "../../hints/index.js";
import { tidyPattern } from "../../scope/patterns.js";
import { toContractPath } from "../../scope/scope.js";
import { requireFile } from "../../system/files.js";
import { readBoundedFile } from "../../system/text-input.js";
import { setupOf } from "../view/presets.js";

const given = <T extends object>(fields: T): T =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;

export function policyRequest(
  context: Context,
  options: Omit<PolicySetOptions, keyof SigningOptions>,
): PolicyRequest {
  const {
    protectedBranch,
    follow,
    guardAllBranches,
    defaultMode,
    defaultIsolation,
    defaultPreset,
    ...lists
  } = options;
  const { readOnly, hidden, removeReadOnly, removeHidden, clear = [], from, ...presets } = lists;
  const { removePreset, preset, ...terms } = presets;
  if (preset === undefined && Object.keys(given(terms)).length > 0) {
    throw new AwbsError(
      "E_USAGE",
      "Options of a view need the name of a preset.",
      "Add `--preset NAME`. For all views, use --read-only, --hidden, --default-mode or --default-isolation.",
    );
  }
  const patterns = (typed: string[] | undefined): string[] | undefined =>
    typed?.map((pattern) => repositoryPattern(context, pattern));
  const presetPatterns = {
    readGlob: patterns(terms.readGlob),
    writeGlob: patterns(terms.writeGlob),
    hide: patterns(terms.hide),
  };
  return {
    replace: {
      ...(clear.includes("read-only") && { readOnly: [] }),
      ...(clear.includes("hidden") && { hidden: [] }),
      ...(clear.includes("presets") && { presets: {} }),
      ...(from !== undefined && readPolicyFile(context, from)),
      ...given({ protectedBranch, follow, guardAllBranches, defaultMode, defaultIsolation, defaultPreset }),
    },
    remove: {
      ...(clear.includes("follow") && follow === undefined && { follow: true }),
      ...(clear.includes("default-preset") && defaultPreset === undefined && { defaultPreset: true }),
      readOnly: patterns(removeReadOnly),
      hidden: patterns(removeHidden),
      presets: removePreset,
    },
    add: {
      readOnly: patterns(readOnly),
      hidden: patterns(hidden),
      presets:
        preset === undefined
          ? undefined
          : { [preset]: tidyPreset(context, preset, { ...terms, ...given(presetPatterns) }) },
    },
  };
}

function readPolicyFile(context: Context, path: string): PolicyFile {
  const hint = hints.startFromShownPolicy();
  requireFile(path, hint);
  const unfit = (problem: string, isPastLimit = false): AwbsError =>
    new AwbsError(
      isPastLimit ? "E_LIMIT" : "E_USAGE",
      `${printable(path)} is not a policy: ${problem}.`,
      hint,
    );
  const file = parseRecord("PolicyFile", decodeText(readBoundedFile(path, LIMITS.recordBytes), path), unfit);
  const fromTop = { ...context, prefix: "" };
  const presets = Object.entries(file.presets ?? {}).map(
    ([name, preset]) => [name, tidyPreset(fromTop, name, preset)] as const,
  );
  return given({
    ...file,
    readOnly: file.readOnly?.map(tidyPattern),
    hidden: file.hidden?.map(tidyPattern),
    checks:
      file.checks &&
      Object.fromEntries(
        Object.entries(file.checks).map(([name, check]) => [
          name,
          given({ ...check, paths: check.paths?.map(tidyPattern) }),
        ]),
      ),
    presets: file.presets && Object.fromEntries(presets),
  });
}

function tidyPreset(context: Context, name: string, preset: Preset): Preset {
  if (Object.keys(given(preset)).length === 0) {
    throw new AwbsError(
      "E_USAGE",
      `The preset ${printable(name)} is empty.`,
      "Give it options of a view, such as `--read docs --write src`.",
    );
  }
  setupOf(context, {}, preset);
  if (preset.ttl !== undefined) parseDuration(preset.ttl);
  const paths = (typed: string[] | undefined): string[] | undefined =>
    typed?.map((path) => toContractPath(repositoryPath(context, path)));
  return given({
    ...preset,
    read: paths(preset.read),
    write: paths(preset.write),
    provide: paths(preset.provide),
    setupKey: paths(preset.setupKey),
    readGlob: preset.readGlob?.map(tidyPattern),
    writeGlob: preset.writeGlob?.map(tidyPattern),
    hide: preset.hide?.map(tidyPattern),
  });
}
