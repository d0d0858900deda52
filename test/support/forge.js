// Writes entries as someone would who holds a key but skips the authority's checks.
import { storeObjects } from "../../dist/git/pack.js";
import { Repository } from "../../dist/git/repository.js";
import { KeyFiles } from "../../dist/keys/files.js";
import { activeKeys } from "../../dist/ledger/keys.js";
import { Ledger } from "../../dist/ledger/ledger.js";

/** `make` gets the head, the state, a batch and the chain's signer, and returns the new ledger commit. */
export async function forgeEntry(place, make) {
  const { env, home } = place.world;
  const repo = await Repository.open(place.dir, { env, onProgress() {} });
  try {
    const { head, state } = await new Ledger(repo, home).read();
    const signer = await new KeyFiles(home).signer(head.chainId, activeKeys(await state.file("keys")));
    const batch = repo.objects.batch();
    const commit = await make({ head, state, batch, signer, time: new Date().toISOString() });
    await storeObjects(repo, batch);
    place.rawGit("update-ref", "refs/awbs/ledger", commit);
  } finally {
    await repo.close();
  }
}
