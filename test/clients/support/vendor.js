// Stands for a vendor's servers at their real names: a proxy of the user's sends every tunnel to a server of ours.
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { ModelServer } from "./model-server.js";

export async function openVendor(world, names) {
  const files = world.place(world.freshPath("certificates")).write({ ".keep": "" });
  const newKey = "req -x509 -days 2 -noenc -newkey ec -pkeyopt ec_paramgen_curve:prime256v1".split(" ");
  const openssl = (words, ...more) => files.run("openssl", [...newKey, ...words.split(" "), ...more]);
  openssl("-subj /CN=Authority -keyout ca.key -out ca.pem");
  openssl(
    "-subj /CN=Vendor -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext",
    `subjectAltName=${names.map((name) => `DNS:${name}`).join()}`,
  );
  const identity = { key: files.read("key.pem"), cert: files.read("cert.pem") };
  const vendor = await new ModelServer().listen(0, (answer) => createSecureServer(identity, answer));
  const proxy = createServer().on("connect", (_, socket) => {
    const upstream = connect(vendor.port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const side of [socket, upstream]) side.on("error", () => [socket.destroy(), upstream.destroy()]);
    socket.pipe(upstream).pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  world.onDispose(() => [proxy.close(), vendor.close()]);
  const authority = files.path("ca.pem");
  Object.assign(world.env, {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
    NODE_EXTRA_CA_CERTS: authority,
    SSL_CERT_FILE: authority,
  });
  return vendor;
}
