import assert from "node:assert/strict";
import { attachSignature, encodeCommit, ownCommit } from "../../dist/git/commit.js";
import { generateKey } from "../../dist/keys/files.js";
import { SignerPool } from "../../dist/ledger/signers.js";
import { test } from "../support/suite.js";

for (const [where, expectedCommits] of [
  ["here", 1],
  ["in threads", 100_000],
]) {
  test(`each commit's signer is found ${where}, and none where the signature is wrong`, async () => {
    const [one, other] = [(await generateKey()).signer, (await generateKey()).signer];
    const commit = (message) => encodeCommit(ownCommit("0".repeat(40), [], message, "2020-01-01T00:00:00Z"));
    const signed = (text, armored) => attachSignature(text, armored).join("");
    const [a, b] = [commit("a\n"), commit("b\n")];
    const cases = [
      [signed(a, one.sign(a)), one.publicKey],
      [signed(a, one.sign(b)), undefined],
      [signed(b, other.sign(b)), other.publicKey],
      [signed(a, one.sign(a, "another namespace")), undefined],
      [signed(a, "short"), undefined],
      [a, undefined],
    ];
    const pool = new SignerPool(expectedCommits);
    try {
      const found = await Promise.all(cases.map(([text]) => pool.signersOf([text, cases[0][0]])));
      assert.deepEqual(
        found,
        cases.map(([, key]) => [key, one.publicKey]),
      );
    } finally {
      pool.close();
    }
  });
}
