import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer as createWebServer } from "node:http";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { asOrdinaryUser, printed, runScript, runWell } from "../support/running.js";
import { ADDRESSES, networkTest, serveFar, serveNames, serveNear } from "../support/test-network.js";
import { refusal } from "../support/world.js";

const SCOPE = { write: ["src"] };

/** A web server that answers with `name`, and counts its connections. */
function site(name) {
  const server = createWebServer((_, response) => response.end(name));
  server.visits = 0;
  return server.on("connection", () => server.visits++);
}

/** Shell text that prints one line for each host: the page by a plain request, then by a tunnel, or "-". */
const visiting = (hosts, flags = "") =>
  hosts
    .map((host) => ["", "-p"].map((tunnel) => `$(curl -sfg ${flags} ${tunnel} http://${host}/ || echo -)`))
    .map((visits) => `echo ${visits.join(" ")}`)
    .join("\n");

const linesOf = ({ output }) => output.trim().split("\n");

networkTest("a command reaches other machines, but not this one or a link-local address", async (world) => {
  const repo = await world.database();
  const [near, far] = [site("near"), site("far")];
  const [nearPort, farPort] = [await serveNear(world, near), await serveFar(world, far)];
  const own = [
    "localhost",
    "[::1]",
    "loop.example.test",
    "near.example.test",
    ADDRESSES.near,
    ADDRESSES.idle,
  ];
  const closed = [...own.map((host) => `${host}:${nearPort}`), `link.example.test:${farPort}`];
  const open = `far.example.test:${farPort}`;
  const script = [
    visiting([open, ...closed], "--noproxy ''"),
    visiting([open, `localhost:${nearPort}`], "--noproxy '*'"),
  ].join("\n");
  const result = await runScript(repo, script, SCOPE);
  assert.deepEqual(linesOf(result), ["far far", ...Array(closed.length + 2).fill("- -")]);
  assert.deepEqual([near.visits, far.visits], [0, 2]);
  const { reached, refused } = result.network;
  assert.deepEqual([reached, refused.map(({ host }) => host)], [[open], closed]);
  assert.deepEqual(JSON.parse(repo.read(`.git/awbs/runs/${result.viewId}.json`)).network, result.network);

  const allowHost = result.warnings[0].hint.match(/(?<=--allow-host '?)[^\s']+/g);
  const again = await runScript(repo, visiting(closed, "--noproxy ''"), { ...SCOPE, allowHost });
  assert.deepEqual(linesOf(again), [...own.map(() => "near near"), "far far"]);
  const shared = await runScript(repo, visiting([closed[0]]), { ...SCOPE, hostNetwork: true });
  assert.deepEqual([linesOf(shared), shared.network], [["near near"], undefined]);
});

networkTest(
  "with --no-network the allowed hosts are the only ones, and run lists the rest",
  async (world) => {
    const repo = await world.database();
    const [port, nearPort] = [await serveFar(world, site("far")), await serveNear(world, site("near"))];
    world.place().write({ "profile.json": JSON.stringify({ allowHost: [`${ADDRESSES.far}:${port}`] }) });
    const hosts = ["other.example.test", ADDRESSES.far, "elsewhere.test"].map((host) => `${host}:${port}`);
    const script = `${visiting([...hosts, `near.example.test:${nearPort}`])}; curl -s http://${hosts[2]}; touch outside`;
    const flags = [
      "--apply",
      "--no-network",
      "--allow-host=*.example.test",
      `--profile=${world.root}/profile.json`,
    ];
    const run = repo.start("git-awbs", ["run", "--write=src", ...flags, "--", "sh", "-c", script]);
    const { status, stdout, stderr } = await run.ended;
    assert.deepEqual([status, /E_SCOPE_VIOLATION/.test(stderr)], [1, true], stderr);
    assert.match(
      stdout,
      /^far far\nfar far\n- -\n- -\n.*refused elsewhere.test.*--allow-host elsewhere.test/,
    );
    assert.ok(stderr.includes(`--allow-host ${hosts[2]} --allow-host near.example.test:${nearPort}`), stderr);
  },
);

networkTest("connections share the look-up of a name, and a failed one is tried again", async (world) => {
  const repo = await world.database();
  const port = await serveFar(world, site("far"));
  const answers = [undefined, ADDRESSES.far, ADDRESSES.near];
  await serveNames(world, answers);
  const result = await runScript(repo, visiting(Array(3).fill(`registry.example.test:${port}`)), SCOPE);
  assert.deepEqual([linesOf(result), answers], [["- far", "far far", "far far"], [ADDRESSES.near]]);
});

for (const user of ["this user", "an ordinary user"]) {
  networkTest(`as ${user}, an allowed local service is at its own port, for any protocol`, async (world) => {
    const repo = await world.database();
    // It answers only once the client has finished writing, so each direction must end by itself.
    const shouting = createServer({ allowHalfOpen: true }, async (socket) => {
      const chunks = [];
      socket
        .on("data", (chunk) => chunks.push(chunk))
        .on("end", () => socket.end(chunks.join("").toUpperCase()));
    });
    await serveNear(world, shouting, { host: "127.0.0.1", port: 25 });
    const client = `for (const host of ["127.0.0.1", "::1"]) net.connect(25, host).end("hello").pipe(process.stdout, { end: false })`;
    const ids = user === "this user" ? {} : asOrdinaryUser(world);
    for (const files of ["copy", "mount"]) {
      const flags = [
        "--write=src",
        `--files=${files}`,
        "--no-network",
        "--allow-host=localhost:25",
        "--json",
      ];
      const run = repo.start("git-awbs", ["run", ...flags, "--", "node", "-e", client], ids);
      const { stdout, stderr } = await run.ended;
      assert.deepEqual([stderr, JSON.parse(stdout).network.reached], ["HELLOHELLO", ["localhost:25"]]);
    }
  });
}

networkTest("two runs listen on one port, and each is published on a port of its own", async (world) => {
  const repo = await world.database();
  const runs = ["127.0.0.1", "::1"].map((address) => {
    const server = `net.createServer((s) => s.end("${address}", process.exit)).listen(3000, "${address}", () => console.log("up"))`;
    const flags = ["--write=src", "--publish=3000", `--label=${address}`];
    return repo.start("git-awbs", ["run", ...flags, "--", "node", "-e", server]);
  });
  await Promise.all(runs.map((run) => printed(run, "up")));
  const [{ views }, listed] = [repo.ok("view", "list"), repo.awbs("view", "list").stdout];
  assert.equal(views.length, 2);
  for (const { label, published } of views) {
    assert.equal(await text(connect(published[0].hostPort, "127.0.0.1")), label);
    const shown = `port 3000 at http://127.0.0.1:${published[0].hostPort}`;
    const { stderr } = await runs[label === "::1" ? 1 : 0].ended;
    assert.ok(stderr.includes(shown) && listed.includes(shown), stderr + listed);
  }
});

networkTest("the user's own proxy is used, and its password stays outside", async (world) => {
  const asked = [];
  const note = ({ url, headers }) => asked.push(`${url} ${atob(headers["proxy-authorization"].slice(6))}`);
  const upstream = createWebServer((request, response) => (note(request), response.end("proxied")));
  const tunnelled = site("tunnelled");
  upstream.on("connect", (request, socket) => {
    note(request);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    tunnelled.emit("connection", socket);
  });
  const proxy = `http://me:secret@localhost:${await serveNear(world, upstream)}`;
  Object.assign(world.env, { http_proxy: proxy, HTTPS_PROXY: proxy, no_proxy: "far.example.test" });
  const [port, nearPort] = [await serveFar(world, site("far")), await serveNear(world, site("near"))];
  const hosts = ["only-the-proxy-knows.test:81", `far.example.test:${port}`, `near.example.test:${nearPort}`];
  const script = `${visiting(hosts)}; ! env | grep secret`;
  const result = await runScript(await world.database(), script, { ...SCOPE, env: ["HTTPS_PROXY"] });
  assert.deepEqual(linesOf(result), ["proxied tunnelled", "far far", "- -"]);
  assert.deepEqual(asked, [`http://${hosts[0]}/ me:secret`, `${hosts[0]} me:secret`]);
});

networkTest(
  "a host that fails is an answer, and one that never answers does not hold the run",
  async (world) => {
    const repo = await world.database();
    const silent = createServer({ allowHalfOpen: true }, (socket) => world.onDispose(() => socket.destroy()));
    const rude = createServer((socket) => socket.resetAndDestroy());
    const [port, rudePort] = [await serveFar(world, silent), await serveFar(world, rude)];
    const script = `${visiting(["unknown.test", `far.example.test:${rudePort}`])}
    printf 'nonsense\\r\\n\\r\\n' | curl -s telnet://\${http_proxy#http://} --noproxy '*' | head -c 12
    curl -s -p http://far.example.test:${port} & curl -s http://far.example.test:${port} & read line`;
    const run = repo.start("git-awbs", ["run", "--write=src", "--", "sh", "-c", script]);
    await once(silent, "connection");
    run.stdin.end("\n");
    const { status, stdout } = await run.ended;
    assert.deepEqual([status, stdout], [0, "- -\n- -\nHTTP/1.1 400"]);
  },
);

networkTest("options that contradict each other are refused before a view is made", async (world) => {
  const repo = await world.database();
  for (const options of [
    { hostNetwork: true, noNetwork: true },
    { hostNetwork: true, publish: [80] },
    { noSandbox: true, allowHost: ["a.test"] },
    { allowHost: ["localhost"] },
    { allowHost: ["localhost:80"], publish: [80] },
  ])
    await refusal("E_USAGE", runScript(repo, "true", { ...SCOPE, ...options }));
  assert.deepEqual((await repo.db.listViews({ all: true })).views, []);
});

networkTest("the user's sockets are out of reach, even on this machine's network", async (world) => {
  const listen = async (address) => {
    if (address.path?.startsWith("/")) mkdirSync(dirname(address.path), { recursive: true });
    const server = createServer((socket) => socket.destroy()).listen(address);
    world.onDispose(() => server.close());
    await once(server, "listening");
    return address.path ? address : { ...address, port: server.address().port };
  };
  const bus = `awbs-test-${randomUUID()}`;
  const addresses = {
    loopback: await listen({ host: "127.0.0.1", port: 0 }),
    opened: await listen({ path: join(world.root, "open/s") }),
    agent: await listen({ path: join(world.root, "agent/s") }),
    keychain: await listen({ path: join(world.root, "runtime/bus") }),
    session: await listen({ path: join(world.home, "run/s") }),
    abstract: await listen({ path: `\0${bus}` }),
  };
  Object.assign(world.env, {
    SSH_AUTH_SOCK: addresses.agent.path,
    XDG_RUNTIME_DIR: dirname(addresses.keychain.path),
  });
  const repo = await world.database();
  const reached = async (db, names, options) => {
    const program = `for (const [name, to] of ${JSON.stringify(names.map((name) => [name, addresses[name]]))})
      require("net").connect(to, () => console.log(name)).on("error", () => {}).resume();`;
    const command = [process.execPath, "-e", program];
    const { output } = await runWell({ db }, "", {
      ...SCOPE,
      allowRead: [world.root],
      command,
      ...options,
    });
    return output.split("\n").filter(Boolean).sort();
  };
  const names = Object.keys(addresses);
  assert.deepEqual(await reached(repo.db, names), ["opened"]);
  assert.deepEqual(await reached(repo.db, names, { hostNetwork: true }), ["abstract", "loopback", "opened"]);
  assert.deepEqual(await reached(repo.db, names, { noNetwork: true }), ["opened"]);
  const onBus = await repo.open({
    env: { ...world.env, DBUS_SESSION_BUS_ADDRESS: `unix:abstract=${bus}` },
  });
  assert.deepEqual(await reached(onBus, names), ["opened"]);
  assert.deepEqual(await reached(onBus, names, { hostNetwork: true }), ["loopback"]);
});
