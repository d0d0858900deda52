// What a profile opens under --no-network. The user's proxy is a server of ours, which stands for every host.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { runScript } from "../../support/running.js";
import { networkTest, serveNear } from "../../support/test-network.js";

async function useProxy(world) {
  const proxy = createServer().on("connect", (_, socket) =>
    socket.on("error", () => {}).end("HTTP/1.1 200 OK\r\n\r\n"),
  );
  world.env.HTTPS_PROXY = `http://localhost:${await serveNear(world, proxy)}`;
}

async function refusedOf(repo, hosts, options) {
  const script = `curl -s ${hosts.map((host) => `https://${host}`).join(" ")}; true`;
  const { network } = await runScript(repo, script, { write: ["src"], noNetwork: true, ...options });
  return network.refused.map(({ host }) => host.replace(/:443$/, ""));
}

networkTest(
  "a cloud's model is within reach, and what others can rent in that cloud is not",
  async (world) => {
    await useProxy(world);
    const env = {
      CLAUDE_CODE_USE_BEDROCK: "1",
      CLAUDE_CODE_USE_VERTEX: "1",
      CLAUDE_CODE_USE_FOUNDRY: "1",
      AWS_REGION: "north-1",
      CLOUD_ML_REGION: "west9",
      ANTHROPIC_FOUNDRY_RESOURCE: "made-up",
    };
    world.place(world.env.HOME).write({
      ".claude/settings.json": JSON.stringify({ env }),
      ".aws/config": "[sso-session work]\r\nsso_region = south-2\r\n",
    });
    const needed = [
      "bedrock-runtime.north-1.amazonaws.com",
      "portal.sso.south-2.amazonaws.com",
      "west9-aiplatform.googleapis.com",
      "made-up.services.ai.azure.com",
    ];
    const rented = ["other.s3.amazonaws.com", "other.storage.googleapis.com", "other.services.ai.azure.com"];
    const options = { profile: ["claude-code"] };
    assert.deepEqual(await refusedOf(await world.database(), [...needed, ...rented], options), rented);
  },
);

networkTest(
  "the user's .env opens its endpoint, and one that the checkout tracks opens none",
  async (world) => {
    await useProxy(world);
    const repo = await world.database();
    const files = { ".env": "GOOGLE_GEMINI_BASE_URL=https://model.example.test\n" };
    const refused = () => refusedOf(repo, ["model.example.test"], { profile: ["gemini"] });
    repo.write(files);
    assert.deepEqual(await refused(), []);
    repo.git("switch", "--quiet", "--create", "proposed");
    repo.commit(files);
    assert.deepEqual(await refused(), ["model.example.test"]);
  },
);
