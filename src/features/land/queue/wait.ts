// Waiting in the queue. There is no daemon: the owner of the oldest ticket works for everyone until its own requests
// are answered. Two leaders at once would only waste work, since the authority decides what lands.
import { AwbsError, toAwbsError, type ErrorCode } from "../../../base/errors.js";
import type { Context } from "../../../context/context.js";
import type { AuthorityRequest, Outcome, QueueAnswer } from "../../../format/types.js";
import { Queue } from "./tickets.js";

/** Lands the requests in order, each with the checks that it needs. All that they name must be stored. */
export async function landThroughQueue(
  context: Context,
  requests: AuthorityRequest[],
  options: { jobs?: number | undefined },
): Promise<(Outcome | AwbsError)[]> {
  const queue = new Queue(context);
  const ticket = queue.join(requests);
  const answers: (QueueAnswer | undefined)[] = [];
  const isAnswered = (): boolean =>
    requests.map((_, index) => (answers[index] ??= queue.answerTo(ticket, index))).every(Boolean);
  let leader: import("./leader.js").Leader | undefined;
  let stopped: AwbsError | undefined;
  try {
    while (!isAnswered()) {
      if (!queue.holds(ticket)) throw ticketLost();
      const first = queue.live().next().value as string | undefined;
      if (first === ticket) {
        leader ??= new (await import("./leader.js")).Leader(context, queue, ticket, options);
        await leader.round();
      } else {
        const activity = first && queue.activityOf(first);
        context.repo.onProgress({ task: `Waiting in the queue${activity ? `. ${activity}` : ""}` });
        await queue.change(ticket);
      }
    }
  } catch (error) {
    stopped = toAwbsError(error);
    isAnswered();
  } finally {
    queue.leave(ticket);
  }
  return requests.map((_, index) => {
    const { outcome, error } = answers[index] ?? {};
    return (
      outcome ??
      (error ? new AwbsError(error.code as ErrorCode, error.message, error.hint, error.details) : stopped!)
    );
  });
}

const ticketLost = (): AwbsError =>
  new AwbsError(
    "E_LOCKED",
    "This command lost its place in the queue, as after a long pause.",
    "Run it again. Nothing lands twice.",
  );
