// Real clients fetch from small registries on the far machine, over HTTPS and through the run's proxy.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:https";
import { homedir } from "node:os";
import { join } from "node:path";
import { which } from "../support/programs.js";
import { runWell } from "../support/running.js";
import { test } from "../support/suite.js";
import { networkTest, serveFar } from "../support/test-network.js";

const HOST = "far.example.test";
const ORIGIN = `https://${HOST}`;
const CERTIFICATE_VARIABLES =
  "NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO CARGO_HTTP_CAINFO".split(" ");

/** Each fills the served directory, and returns shell text that fetches from it and prints "fetched". */
const CLIENTS = {
  curl(site) {
    site.write({ file: "fetched\n" });
    return `curl -fsS ${ORIGIN}/file`;
  },
  git(site) {
    site.git("clone", "-q", "--bare", site.world.repository({ file: "fetched\n" }).dir, "project.git");
    site.at("project.git").git("update-server-info");
    return `git clone -q ${ORIGIN}/project.git && cat project/file`;
  },
  npm(site) {
    const manifest = { name: "word", version: "1.0.0" };
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `${ORIGIN}/word.tgz` } } };
    site.write({
      "package/package.json": JSON.stringify(manifest),
      "package/index.js": 'console.log("fetched");',
      word: JSON.stringify({ name: "word", "dist-tags": { latest: "1.0.0" }, versions }),
    });
    site.run("tar", ["czf", "word.tgz", "package"]);
    const flags = "--globalconfig /dev/null --fetch-retries 0 --no-audit --no-update-notifier";
    return `npm install word --registry ${ORIGIN} ${flags} >/dev/null && node node_modules/word`;
  },
  pip3(site) {
    const wheel = "word-1.0-py3-none-any.whl";
    site.write({
      "word.py": 'print("fetched")\n',
      "word-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: word\nVersion: 1.0\n",
      "word-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      "word-1.0.dist-info/RECORD": "",
      "simple/word/index.html": `<!DOCTYPE html><a href="/${wheel}">${wheel}</a>`,
    });
    site.run("python3", ["-m", "zipfile", "-c", wheel, "word.py", "word-1.0.dist-info"]);
    return `pip3 install -qq word --index-url ${ORIGIN}/simple --target . --disable-pip-version-check && python3 word.py`;
  },
  cargo(site) {
    site.write({
      "word-1.0.0/Cargo.toml": '[package]\nname = "word"\nversion = "1.0.0"\n',
      "word-1.0.0/src/lib.rs": "fetched\n",
    });
    site.run("tar", ["czf", "word.crate", "word-1.0.0"]);
    const cksum = createHash("sha256")
      .update(readFileSync(site.path("word.crate")))
      .digest("hex");
    site.write({
      "config.json": JSON.stringify({ dl: `${ORIGIN}/{crate}.crate` }),
      "wo/rd/word": JSON.stringify({ name: "word", vers: "1.0.0", deps: [], cksum, features: {} }),
    });
    return `export CARGO_HOME=/tmp/cargo CARGO_REGISTRIES_OURS_INDEX=sparse+${ORIGIN}/
      cargo init -q --vcs none --name user && echo 'word = { version = "1", registry = "ours" }' >> Cargo.toml
      cargo fetch -q && cat $CARGO_HOME/registry/src/*/word-1.0.0/src/lib.rs`;
  },
  mvn(site) {
    const word = "<groupId>a</groupId><artifactId>word</artifactId><version>1</version>";
    const pom = (body) =>
      `<project><modelVersion>4.0.0</modelVersion>${body}<packaging>pom</packaging></project>`;
    const central = `<repositories><repository><id>central</id><url>${ORIGIN}</url></repository></repositories>`;
    site.write({ "a/word/1/word-1.pom": pom(`${word}<name>fetched</name>`) });
    return `echo '${pom(`<parent>${word}</parent><artifactId>user</artifactId>${central}`)}' > pom.xml
      keytool -importcert -noprompt -file ${site.path("cert")} -keystore trust -storepass secret 2>/dev/null
      MAVEN_OPTS="$MAVEN_OPTS -Djavax.net.ssl.trustStore=trust -Djavax.net.ssl.trustStorePassword=secret" \\
        mvn -B -Dmaven.repo.local=got validate >log 2>&1 || cat log
      grep -o fetched got/a/word/1/word-1.pom`;
  },
};

async function serveOverHttps(world) {
  const site = world.place().write({ "site/index.html": "" }).at("site");
  const subject = ["-subj", `/CN=${HOST}`, "-addext", `subjectAltName=DNS:${HOST}`];
  const request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout key -out cert";
  site.run("openssl", [...request.split(" "), ...subject]);
  const server = createServer({ key: site.read("key"), cert: site.read("cert") }, ({ url }, response) => {
    const path = site.path(new URL(url, ORIGIN).pathname.replace(/\/$/, "/index.html"));
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return response.writeHead(404).end();
    const type = path.endsWith(".html") ? "text/html" : "application/octet-stream";
    response.writeHead(200, { "content-type": type }).end(readFileSync(path));
  });
  await serveFar(world, server, 443);
  return site;
}

for (const [program, publish] of Object.entries(CLIENTS)) {
  const name = `${program} fetches over HTTPS through the proxy`;
  if (!which(program)) test.needs(program, false, name);
  else
    networkTest(name, async (world) => {
      // Toolchain managers keep their programs in the real home directory.
      for (const [variable, directory] of Object.entries({ RUSTUP_HOME: ".rustup", PYENV_ROOT: ".pyenv" })) {
        const path = process.env[variable] ?? join(homedir(), directory);
        if (existsSync(path)) world.env[variable] = path;
      }
      const site = await serveOverHttps(world);
      const { output, network } = await runWell(
        await world.database(),
        `mkdir ~/p; cd ~/p; ${publish(site)}`,
        {
          write: ["src"],
          allowRead: [site.path("cert")],
          env: CERTIFICATE_VARIABLES.map((variable) => `${variable}=${site.path("cert")}`),
        },
      );
      assert.deepEqual([output, network.reached], ["fetched\n", [`${HOST}:443`]]);
    });
}
