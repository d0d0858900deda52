// Who may use the page. There is no cookie: a browser would send it to every other port of this machine too.
import { randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { AwbsError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import * as hints from "../hints/index.js";

const newSecret = (): string => randomBytes(32).toString("base64url");

const refusal = (message: string): AwbsError => new AwbsError("E_UNAUTHORIZED", message, hints.restartUi());

const presents = ({ headers }: IncomingMessage, secret: string): boolean =>
  timingSafeEqual(Buffer.from(sha256(headers.authorization ?? "")), Buffer.from(sha256(`Bearer ${secret}`)));

export class Gate {
  readonly token = newSecret();
  private session: string | undefined;

  /** Host stops a name that was rebound to this machine, and Origin stops another site's script. */
  requireOwnPage({ method, headers: { host, origin }, socket }: IncomingMessage): void {
    const port = socket.localPort === 80 ? "" : `:${socket.localPort}`;
    if (host !== `127.0.0.1${port}` && host !== `localhost${port}`)
      throw refusal(`This page answers only as 127.0.0.1${port}.`);
    if (origin !== `http://${host}` && (origin !== undefined || method !== "GET"))
      throw refusal("The request does not come from the review page.");
  }

  /** Trades the token for the session's secret, once. */
  admit(request: IncomingMessage): string {
    if (!presents(request, this.token)) throw refusal("The token in the address is wrong.");
    if (this.session) throw refusal("This address has been used already.");
    return (this.session = newSecret());
  }

  requireSession(request: IncomingMessage): void {
    if (!this.session || !presents(request, this.session))
      throw refusal("This browser has not been admitted.");
  }
}
