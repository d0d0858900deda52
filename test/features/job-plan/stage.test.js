import assert from "node:assert/strict";
import { withStage } from "../../../dist/features/job-plan/stage.js";
import { test } from "../../support/suite.js";

test("a stage releases everything though one release fails, and a failing disk does not hide its result", async ({
  home,
}) => {
  const released = [];
  const work = (code) =>
    withStage({ home }, async (stage) => {
      stage.defer(() => released.push(code));
      stage.defer(() => Promise.reject(Object.assign(new Error(code), { code })));
      return "landed";
    });
  assert.equal(await work("EROFS"), "landed");
  await assert.rejects(work("EACCES"), { code: "EACCES" });
  assert.deepEqual(released, ["EROFS", "EACCES"]);
});
