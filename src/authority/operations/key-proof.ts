import { sshPublicKey } from "../../crypto/signature.js";
import { defineOperation } from "../plan.js";

/** The token is signed for Gitea's own namespace, so the signature is worth nothing on a commit or an entry. */
const keyProof = defineOperation({
  schema: "KeyProofRequest",
  async plan({ repo, signer }, { giteaToken }) {
    const key = await signer();
    const signature = giteaToken === undefined ? null : key.sign(giteaToken, "gitea");
    return {
      statement: JSON.stringify({
        sshKey: sshPublicKey(key.publicKey),
        email: repo.committer.email,
        signature,
      }),
    };
  },
});

export const operations = { "key-proof": keyProof };
