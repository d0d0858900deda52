// A real Gitea on a loopback port, over HTTPS, offline, with its data in the test's world.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { request } from "node:https";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { PROJECT, which } from "./programs.js";

export const GITEA = [
  process.env.AWBS_TEST_GITEA,
  join(PROJECT, ".ci/tools/gitea/bin/gitea"),
  which("gitea"),
].find((candidate) => candidate && existsSync(candidate));

export const PASSWORD = "made-up-password";

const settings = (directory, port) => `
RUN_USER = ${userInfo().username}
WORK_PATH = ${directory}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
PROTOCOL = https
CERT_FILE = ${directory}/cert.pem
KEY_FILE = ${directory}/key.pem
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = https://127.0.0.1:${port}/
LOCAL_ROOT_URL = https://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[actions]
ENABLED = false
[log]
LEVEL = Error
`;

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Repeats `attempt` until it gives something. Gitea does much of its work in queues. */
export async function eventually(attempt) {
  for (let tries = 0; tries < 600; tries++, await sleep(200)) {
    const result = await attempt();
    if (result) return result;
  }
  return assert.fail(`Gitea never got there: ${attempt}`);
}

export class Gitea {
  /** Each of `users` gets an account, with the address NAME@example.invalid. The first owns the repository. */
  static async start(world, users) {
    const [place, port] = [world.place(world.freshPath("gitea")), await freePort()];
    place.write({ "app.ini": settings(place.dir, port) });
    const config = ["--config", place.path("app.ini")];
    const gitea = (...args) => {
      const { status, stdout, stderr } = place.run(GITEA, [...config, ...args]);
      assert.equal(status, 0, stdout + stderr);
    };
    gitea("cert", "--host", "127.0.0.1", "--ca", "--ecdsa-curve", "P256");
    gitea("migrate");
    for (const name of users) {
      const account = ["--username", name, "--email", `${name}@example.invalid`, "--password", PASSWORD];
      gitea("admin", "user", "create", ...account, "--must-change-password=false");
    }
    place.start(GITEA, [...config, "web"]);
    world.place().git("config", "--global", "http.sslCAInfo", place.path("cert.pem"));
    const host = new Gitea(port, place.read("cert.pem"), users[0]);
    await eventually(() => host.send("GET", "/api/healthz").catch(() => undefined));
    await host.api(users[0], "POST", "/user/repos", { name: "project", default_branch: "main" });
    for (const name of users.slice(1))
      await host.project("PUT", `/collaborators/${name}`, { permission: "write" });
    return host;
  }

  constructor(port, certificate, owner) {
    Object.assign(this, { port, certificate, owner });
  }

  /** The repository's URL, with the login of `user` if one is given. */
  url(user) {
    return `https://${user ? `${user}:${PASSWORD}@` : ""}127.0.0.1:${this.port}/${this.owner}/project.git`;
  }

  async send(method, path, { body, ...options } = {}) {
    const call = request({
      host: "127.0.0.1",
      port: this.port,
      ca: this.certificate,
      method,
      path,
      ...options,
    });
    const [response] = await once(call.end(body), "response");
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }

  attempt(user, method, path, body) {
    const headers = { "content-type": "application/json" };
    return this.send(method, `/api/v1${path}`, {
      auth: `${user}:${PASSWORD}`,
      headers,
      body: JSON.stringify(body),
    });
  }

  async api(user, method, path, body) {
    const { status, text: answer } = await this.attempt(user, method, path, body);
    assert.ok(status < 300, `${method} ${path}: ${status} ${answer}`);
    return answer && JSON.parse(answer);
  }

  /** A call about the repository, as its owner. */
  project(method, path, body) {
    return this.api(this.owner, method, `/repos/${this.owner}/project${path}`, body);
  }

  /** Returns the number of the pull request. */
  async openPullRequest(user, head) {
    const body = { head, base: "main", title: `Merge ${head}` };
    const open = () => this.attempt(user, "POST", `/repos/${this.owner}/project/pulls`, body);
    return JSON.parse(await eventually(() => open().then(({ status, text: json }) => status === 201 && json)))
      .number;
  }

  /** `style` is merge, squash or rebase. */
  merge(number, style) {
    const path = `/repos/${this.owner}/project/pulls/${number}/merge`;
    return eventually(
      async () => (await this.attempt(this.owner, "POST", path, { Do: style })).status === 200,
    );
  }

  /** Gitea counts a key for signatures once its owner has signed a token with it, which only the web pages offer. */
  async registerSigningKey(user, key, sign) {
    const { id, fingerprint } = await this.api(user, "POST", "/user/keys", { title: "git-awbs", key });
    const cookies = new Map();
    const browse = async (method, path, form) => {
      const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
      const headers = { cookie, "content-type": "application/x-www-form-urlencoded" };
      const body = form && String(new URLSearchParams({ ...form, _csrf: cookies.get("_csrf") ?? "" }));
      const page = await this.send(method, path, { headers, body });
      for (const line of page.headers["set-cookie"] ?? [])
        cookies.set(...line.split(";")[0].split(/=(.*)/, 2));
      return page.text;
    };
    await browse("POST", "/user/login", { user_name: user, password: PASSWORD });
    const page = await browse("GET", `/user/settings/keys?verify_ssh=${encodeURIComponent(fingerprint)}`);
    const signature = await sign(/echo -n '([0-9a-f]+)'/.exec(page)[1]);
    await browse("POST", "/user/settings/keys", {
      type: "verify_ssh",
      title: "none",
      content: key,
      id,
      fingerprint,
      signature,
    });
  }
}
