import type { ErrorReport } from "../../format/types.js";
import type { Calls } from "../protocol.js";

const SESSION = "session";

export class Failure extends Error {
  constructor(readonly report: ErrorReport) {
    super(report.message);
  }
}

async function post<Result>(name: string, secret: string | null, options: object): Promise<Result> {
  const request = {
    method: "POST",
    headers: { Authorization: `Bearer ${secret}` },
    body: JSON.stringify(options),
  };
  const response = await fetch(`/api/${name}`, request).catch(() => {
    throw new Failure({
      code: "E_IO",
      message: "The server has stopped.",
      hint: "Start `git awbs ui` again, and open the address that it prints.",
    });
  });
  const body: unknown = await response.json();
  if (response.ok) return body as Result;
  throw new Failure((body as { error: ErrorReport }).error);
}

export const call = <Name extends keyof Calls>(
  name: Name,
  options: Calls[Name][0],
): Promise<Calls[Name][1]> => post(name, localStorage.getItem(SESSION), options);

/** Trades the token in the address, if there is one, for a secret that outlives a reload. */
export async function signIn(): Promise<void> {
  const token = /^#token=([\w-]+)/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(null, "", "/");
  try {
    localStorage.setItem(SESSION, (await post<{ session: string }>("session", token, {})).session);
  } catch (error) {
    // The browser that used the address may open it again.
    await call("revision", {}).catch(() => Promise.reject(error));
  }
}
