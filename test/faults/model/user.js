// A person who runs ordinary Git commands in the checkout while agents land. Git may refuse any of them.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

const UNCOMMITTED = "the user's edit\n";

export class User {
  /** The commands that Git carried out. */
  done = [];
  #busy = Promise.resolve();
  #said = [];

  constructor(repo, random) {
    Object.assign(this, { repo, random });
    repo.git("switch", "--quiet", "--create", "side");
    repo.commit({ mine: "the user's commit\n" });
    repo.git("switch", "--quiet", "main");
    repo.write({ notes: UNCOMMITTED });
  }

  /** Runs `work` while the user does nothing. */
  between(work) {
    return (this.#busy = this.#busy.then(work));
  }

  async actUntil(finished, { pulls }) {
    const actions = [this.#stash, this.#switch, this.#rebase, this.#prune, this.#switch, this.#gc];
    if (pulls) actions.push(this.#pull);
    const ended = Promise.allSettled([finished]);
    for (let turn = 0; !(await Promise.race([ended, sleep(this.random.below(150))])); turn++)
      await this.between(() => (actions[turn] ?? this.random.pick(actions)).call(this));
  }

  /** The user's edit and commit are there, and nothing else has been left in the checkout. It ends clean. */
  assertUnharmed() {
    const { repo } = this;
    const said = this.#said.slice(-30).join("");
    assert.deepEqual(
      [repo.git("status", "--porcelain"), repo.read("notes")],
      [" M notes", UNCOMMITTED],
      said,
    );
    assert.equal(repo.git("log", "--format=", "--name-only", "main..side"), "mine", said);
    repo.git("restore", "notes");
  }

  async #git(...args) {
    const { status, stderr } = await this.repo.start("git", args).ended;
    this.#said.push(`git ${args.join(" ")}: ${status} ${stderr}\n`);
    if (status === 0) this.done.push(args[0]);
    return status === 0;
  }

  #switch() {
    return this.#git("switch", "--no-guess", this.random.pick(["main", "main", "side", "topic-0"]));
  }

  async #stash() {
    if (!(await this.#git("switch", "main"))) return;
    await this.#git("stash");
    await this.#unstash();
  }

  async #unstash() {
    for (let tries = 0; this.repo.read("notes") !== UNCOMMITTED; tries++) {
      assert.ok(tries < 100, this.#said.slice(-5).join(""));
      await this.#git("restore", "--source=stash", "notes");
    }
  }

  async #rebase() {
    if (!(await this.#git("switch", "side"))) return;
    await this.#git("rebase", "--autostash", "main");
    if (this.repo.has(".git/rebase-merge")) await this.#git("rebase", "--abort");
    await this.#unstash();
  }

  async #pull() {
    if (await this.#git("switch", "main")) await this.#git("pull", "--ff-only");
  }

  #gc() {
    return this.#git("gc", "--quiet");
  }

  #prune() {
    return this.#git("lfs", "prune");
  }
}
