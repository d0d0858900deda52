import assert from "node:assert/strict";
import { test } from "../support/suite.js";
import { claude, codex, gemini } from "./support/clients.js";
import { openDesk } from "./support/desk.js";
import { openVendor } from "./support/vendor.js";

function jwt(exp) {
  const account = { chatgpt_plan_type: "plus", chatgpt_account_id: "account", chatgpt_user_id: "user" };
  const parts = [
    { alg: "none" },
    { exp, email: "tester@example.invalid", "https://api.openai.com/auth": account },
  ];
  return `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".")}.made-up`;
}

const FRESH = jwt(4e9);
const CLAUDE_SCOPES = ["user:inference", "user:profile"];

const ACCOUNTS = [
  {
    client: claude,
    hosts: ["api.anthropic.com", "platform.claude.com"],
    tokenPath: "/v1/oauth/token",
    file: ".credentials.json",
    stale: {
      claudeAiOauth: {
        accessToken: "stale",
        refreshToken: "first-token",
        expiresAt: 1,
        scopes: CLAUDE_SCOPES,
      },
    },
    scope: CLAUDE_SCOPES.join(" "),
  },
  {
    client: codex,
    hosts: ["chatgpt.com", "auth.openai.com"],
    tokenPath: "/oauth/token",
    file: "auth.json",
    stale: {
      auth_mode: "chatgpt",
      tokens: { id_token: jwt(1), access_token: jwt(1), refresh_token: "first-token", account_id: "account" },
      last_refresh: "2020-01-01T00:00:00Z",
    },
    settings: (model) => codex.settings(model, { provider: "requires_openai_auth = true" }),
  },
  {
    client: gemini,
    hosts: ["oauth2.googleapis.com", "cloudcode-pa.googleapis.com", "www.googleapis.com"],
    tokenPath: "/token",
    file: "oauth_creds.json",
    stale: { access_token: "stale", refresh_token: "first-token", expiry_date: 1, token_type: "Bearer" },
    settings: (model) => gemini.settings(model, { security: { auth: { selectedType: "oauth-personal" } } }),
    routes: {
      "/tokeninfo": { expires_in: 3600, scope: "" },
      "/v1internal:loadCodeAssist": {
        currentTier: { id: "standard-tier" },
        cloudaicompanionProject: "project",
      },
    },
  },
];

for (const { client, hosts, tokenPath, file, stale, scope, settings: ownSettings, routes = {} } of ACCOUNTS) {
  test(`two of ${client.program} share a login that must be renewed`, async (world) => {
    const { model, settings, run } = await openDesk(world, client);
    for (const name of Object.keys(client.env(model))) if (/KEY|BASE_URL/.test(name)) delete world.env[name];
    const vendor = await openVendor(world, hosts);
    // Google's refresh tokens work again and again, and its library never takes a new one.
    const worksOnce = client !== gemini;
    let renewals = 0;
    const tokens = {
      access_token: FRESH,
      id_token: FRESH,
      refresh_token: "second-token",
      expires_in: 36_000,
      scope,
    };
    vendor.routes.set(tokenPath, (body) =>
      body.includes("first-token") && (++renewals === 1 || !worksOnce)
        ? [200, tokens]
        : [400, { error: "invalid_grant" }],
    );
    for (const [path, answer] of Object.entries(routes)) vendor.routes.set(path, () => [200, answer]);
    settings.write({ ...ownSettings?.(model), [file]: JSON.stringify(stale) });

    const scripts = [1, 2].map(() => (client === codex ? model : vendor).script());
    await Promise.all(
      scripts.map(({ prompt }) => run(["--write", "src", "--no-network"], client.command(prompt))),
    );
    assert.ok(settings.read(file).includes(FRESH), settings.read(file));
    if (worksOnce) assert.deepEqual([renewals, settings.read(file).includes("second-token")], [1, true]);
    for (const { headers } of scripts) assert.equal(headers.authorization, `Bearer ${FRESH}`);
  });
}
