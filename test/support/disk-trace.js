// What a command and every Git that it starts ask of the disk, in order, as strace sees it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const CALLS = "/^(f(data)?sync|sync_file_range2?|(rename|link)(at2?)?|p?write(v|64)?)$";

/** The calls that succeeded. Where calls overlap, a sync counts from when it returns, and any other from its start. */
function parseCalls(log) {
  const [calls, unfinished] = [[], new Map()];
  for (const line of log.split("\n")) {
    const [, thread, resumed, text] = /^(\d+) +(<\.\.\. )?(.*)/.exec(line) ?? [];
    if (!thread) continue;
    const call = resumed ? unfinished.get(thread) : { text, isSync: /^f?(data)?sync/.test(text) };
    const isOver = !text.endsWith("<unfinished ...>");
    if (isOver) call.succeeded = / = \d+$/.test(text);
    else unfinished.set(thread, call);
    if (call.isSync ? isOver : !resumed) calls.push(call);
  }
  return calls.filter(({ succeeded }) => succeeded).map(({ text }) => text);
}

/** Follows each file's content through its renames and links. */
function eventsOf(calls) {
  const [events, onDisk, sent] = [[], new Set(), new Set()];
  for (const call of calls) {
    const [, descriptor, path] = /^\w+\((\d+)<(.*?)>/.exec(call) ?? [];
    if (/^(rename|link)/.test(call)) {
      const [from, to] = Array.from(call.matchAll(/"(.*?)"/g), ([, name]) => name);
      for (const files of [onDisk, sent]) files[files.has(from) ? "add" : "delete"](to);
      events.push({ named: to, onDisk: new Set(onDisk) });
    } else if (call.startsWith("sync_file_range")) {
      // Git's batch mode sends each file to the drive, and then empties the drive's cache with one sync.
      sent.add(path);
    } else if (/^f(data)?sync/.test(call)) {
      for (const file of [path, ...sent]) onDisk.add(file);
      sent.clear();
      events.push({ synced: path });
    } else {
      for (const files of [onDisk, sent]) files.delete(path);
      if (descriptor === "1" && call.includes('"{\\"ok\\":true'))
        events.push({ isAnswer: true, onDisk: new Set(onDisk) });
    }
  }
  return events;
}

/**
 * Runs `git-awbs ARGS --json`, which must succeed. Returns its answer, and the events before that was written:
 * `{ synced: PATH }`, and `{ named: PATH, onDisk }` for a rename or a link, with the files whose content was safe then.
 */
export function traceDisk(place, args) {
  const log = place.world.freshPath("trace");
  const strace = ["-f", "--seccomp-bpf", "-y", "-qq", "-e", "signal=none", "-e", `trace=${CALLS}`, "-o", log];
  // strace cannot see what goes through io_uring.
  const env = { UV_USE_IO_URING: "0" };
  const { status, stdout, stderr } = place.run("strace", [...strace, "git-awbs", ...args, "--json"], { env });
  assert.equal(status, 0, stdout + stderr);
  const events = eventsOf(parseCalls(readFileSync(log, "utf8")));
  const answered = events.findIndex(({ isAnswer }) => isAnswer);
  assert.notEqual(answered, -1, "the trace holds no answer");
  return {
    answer: JSON.parse(stdout),
    safeAtAnswer: events[answered].onDisk,
    events: events.slice(0, answered),
  };
}
