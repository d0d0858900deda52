// Requests to the server. One that gets no answer is tried again, and the page says that it is waiting.
import { signal } from "@preact/signals";
import type { ErrorReport } from "../../../format/types.js";
import type { Actions, Answer } from "../../protocol.js";

const SESSION = "session";
const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 3000;

/** When the server last answered, while it does not. What the page shows is of that time. */
export const silentSince = signal<Date | undefined>(undefined);

/** Why the server has turned this browser away. */
export const refusal = signal<ErrorReport | undefined>(undefined);

interface RequestTerms {
  secret?: string;
  signal?: AbortSignal;
}

/** Throws only when it is aborted. The key lets the server carry out a repeated request once. */
export async function post<Result>(
  name: string,
  options: object,
  { secret, signal }: RequestTerms = {},
): Promise<Answer<Result>> {
  const key = crypto.randomUUID();
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const headers = {
      Authorization: `Bearer ${secret ?? localStorage.getItem(SESSION)}`,
      "Idempotency-Key": key,
    };
    try {
      const response = await fetch(`/api/${name}`, {
        method: "POST",
        headers,
        body: JSON.stringify(options),
        signal,
      });
      const body = await response.json();
      return response.ok ? { result: body as Result } : { error: (body as { error: ErrorReport }).error };
    } catch {
      signal?.throwIfAborted();
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}

export const act = <Name extends keyof Actions>(name: Name, options: Actions[Name][0]) =>
  post<Actions[Name][1]>(name, options);

/** Trades a token for a secret that outlives a reload. */
export async function signIn(token: string): Promise<void> {
  const { result, error } = await post<{ session: string }>("session", {}, { secret: token });
  if (result) localStorage.setItem(SESSION, result.session);
  // The browser that used the address may open it again.
  else if ((await post("status", {})).error?.code === "E_UNAUTHORIZED") refusal.value = error;
}
