// Two machines in namespaces that the test makes, joined by one cable. No packet can leave them, and no name is
// looked up anywhere but in their own hosts file and name server.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { which } from "./programs.js";
import { sandboxTest } from "./running.js";
import { test } from "./suite.js";

/** This machine's address on the cable, one on an interface without a carrier, and those of the far machine. */
export const ADDRESSES = {
  near: "192.0.2.1",
  idle: "198.51.100.1",
  far: "192.0.2.2",
  linkLocal: "169.254.7.7",
};

const HOSTS = `127.0.0.1 localhost loop.example.test
::1 localhost
${ADDRESSES.near} near.example.test
${ADDRESSES.far} far.example.test other.example.test elsewhere.test
${ADDRESSES.linkLocal} link.example.test
`;

/** Hands over each listener that it is asked for, so that the test's own process can serve it. */
const FAR_MACHINE = `
process.on("message", (port) => {
  const listener = require("net").createServer().listen(port, () => process.send("", listener, () => listener.close()));
});
process.send("");`;

const IP = which("ip");
const UNSHARE = ["--net", "--mount", ...(process.getuid() === 0 ? [] : ["--map-root-user"])];
const IS_POSSIBLE = !!IP && spawnSync("unshare", [...UNSHARE, "true"]).status === 0;

if (IS_POSSIBLE && !process.env.AWBS_TEST_NETWORK) {
  const env = { ...process.env, AWBS_TEST_NETWORK: "1" };
  process.exit(spawnSync("unshare", [...UNSHARE, ...process.argv], { env, stdio: "inherit" }).status ?? 1);
}

async function connectMachines() {
  const directory = mkdtempSync(join(tmpdir(), "awbs-network-"));
  process.once("exit", () => rmSync(directory, { recursive: true }));
  const files = {
    hosts: HOSTS,
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
    "resolv.conf": "nameserver 127.0.0.1\n",
  };
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(directory, name), content);
    execFileSync("mount", ["--bind", join(directory, name), `/etc/${name}`]);
  }
  const child = spawn("unshare", ["--net", process.execPath, "-e", FAR_MACHINE], {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  await once(child, "message");
  const { near, idle, far, linkLocal } = ADDRESSES;
  execFileSync(IP, ["-batch", "-"], {
    input: `link set lo up
      link add near type veth peer name far netns ${child.pid}
      link add idle type veth peer name unplugged
      address add ${near}/24 dev near
      address add ${idle}/24 dev idle
      link set near up
      link set idle up
      route add ${linkLocal} dev near\n`,
  });
  execFileSync("nsenter", [`--net=/proc/${child.pid}/ns/net`, IP, "-batch", "-"], {
    input: `address add ${far}/24 dev far\naddress add ${linkLocal}/32 dev far\nlink set far up\n`,
  });
  child.unref();
  child.channel.unref();
  return child;
}

const farMachine = IS_POSSIBLE ? await connectMachines() : undefined;

async function listening(world, server, where) {
  world.onDispose(() => (server.closeAllConnections?.(), server.close()));
  await once(server.listen(where), "listening");
  return server.address().port ?? where;
}

/** Starts `server` on this machine, by default on every address. Returns its port. */
export const serveNear = (world, server, where = { port: 0 }) => listening(world, server, where);

/** Starts `server` on the far machine. Returns its port. */
export async function serveFar(world, server, port = 0) {
  farMachine.channel.ref();
  farMachine.send(port);
  const [, listener] = await once(farMachine, "message");
  farMachine.channel.unref();
  return listening(world, server, listener);
}

/** Answers for the names that the hosts file lacks. Each look-up gets the next of `addresses`, which may be undefined. */
export async function serveNames(world, addresses) {
  const server = createSocket("udp4");
  server.on("message", (query, { port, address }) => {
    const questionEnd = query.indexOf(0, 12) + 5;
    const asksForIPv4 = query.readUInt16BE(questionEnd - 4) === 1;
    const found = asksForIPv4 && addresses.shift();
    const header = [query[0], query[1], 0x81, 0x80, 0, 1, 0, found ? 1 : 0, 0, 0, 0, 0];
    const record = found ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, ...found.split(".").map(Number)] : [];
    server.send(Buffer.from([...header, ...query.subarray(12, questionEnd), ...record]), port, address);
  });
  world.onDispose(() => server.close());
  await once(server.bind(53, "127.0.0.1"), "listening");
}

/** Importing this module moves the whole test file into the namespaces. */
export const networkTest = (name, body) =>
  IS_POSSIBLE ? sandboxTest(name, body) : test.needs("iproute2 and network namespaces", false, name, body);
