// The rule is a pure function, so nothing here opens a connection.
import assert from "node:assert/strict";
import { refusalOfAddress, refusalOfName } from "../../dist/sandbox/network/address-rule.js";
import { hostOfUrl, normalHost, parseAllowedHost } from "../../dist/sandbox/network/hosts.js";
import { upstreamFor } from "../../dist/sandbox/network/upstream.js";
import { test } from "../support/suite.js";

const OWN = ["192.0.2.1", "2001:db8::1"];

/** The verdict on port 443 of `name`, which resolves to `address`. */
function verdict(name, address, allowed = [], closed = false) {
  const rules = { allowed: allowed.map(parseAllowedHost), closed };
  const destination = { host: normalHost(name), port: 443 };
  return refusalOfName(rules, destination) ?? refusalOfAddress(rules, destination, address, OWN) ?? "allowed";
}

test("an address is judged in every spelling, whatever name leads to it", () => {
  const expected = {
    allowed: ["192.0.2.2", "10.0.0.1", "2001:db8::2", "::ffff:192.0.2.2", "64:ff9b::c000:202", "169.255.0.1"],
    "this machine": [
      "127.0.0.1",
      "127.9.9.9",
      "0.0.0.0",
      "::",
      "::1",
      "::ffff:127.0.0.1",
      "::ffff:7f00:1",
      "192.0.2.1",
      "::ffff:192.0.2.1",
      "2001:db8:0:0::1",
      "64:ff9b::7f00:1",
    ],
    "link-local": ["169.254.7.7", "::ffff:169.254.7.7", "64:ff9b::a9fe:707", "fe80::1", "febf::1"],
  };
  for (const [answer, addresses] of Object.entries(expected))
    for (const address of addresses)
      for (const name of ["a.example.test", address]) assert.equal(verdict(name, address), answer, address);
  for (const name of ["localhost", "LocalHost.", "app.localhost", "2130706433", "0x7f.1", "0177.0.0.1", "0"])
    assert.equal(verdict(name, "192.0.2.2"), "this machine", name);
});

test("an allowed host opens what it names, and no more", () => {
  const [DEFAULT_NETWORK, NO_NETWORK] = [false, true];
  // The name that the command asks for, the address that it leads to, the --allow-host, the network, and the verdict.
  for (const [name, address, allowed, closed, answer] of [
    ["a.example.test", "192.0.2.1", "a.example.test", DEFAULT_NETWORK, "allowed"],
    ["a.example.test", "127.0.0.1", "A.Example.Test.:443", NO_NETWORK, "allowed"],
    ["a.example.test", "192.0.2.1", "192.0.2.1:443", DEFAULT_NETWORK, "allowed"],
    ["a.example.test", "192.0.2.1", "a.example.test:80", DEFAULT_NETWORK, "this machine"],
    ["a.example.test", "127.0.0.1", "*.example.test", NO_NETWORK, "this machine"],
    ["a.example.test", "169.254.7.7", "a.example.test", DEFAULT_NETWORK, "link-local"],
    ["169.254.7.7", "169.254.7.7", "169.254.7.7", NO_NETWORK, "allowed"],
    ["[2001:db8::1]", "2001:db8::1", "2001:DB8:0::1", NO_NETWORK, "allowed"],
    ["a.b.example.test", "192.0.2.2", "*.example.test:443", NO_NETWORK, "allowed"],
    ["example.test", "192.0.2.2", "*.example.test", NO_NETWORK, "not allowed"],
    ["badexample.test", "192.0.2.2", "*.example.test", NO_NETWORK, "not allowed"],
    ["b.example.test", "192.0.2.2", "192.0.2.2", NO_NETWORK, "not allowed"],
    ["xn--bcher-kva.test", "192.0.2.2", "bücher.test", NO_NETWORK, "allowed"],
  ])
    assert.equal(verdict(name, address, [allowed], closed), answer, `${name} with ${allowed}`);
});

test("a host that cannot be meant is refused with the form that works", () => {
  const wrong = [
    "*",
    "a.*.test",
    "a.test,b.test",
    "a.test:0",
    "a.test:65536",
    "a.test:",
    "10.0.0.0/8",
    "u@a.test",
  ];
  for (const typed of [...wrong, "localhost", "::1", "*.192.0.2.1"])
    assert.throws(() => parseAllowedHost(typed), { code: "E_USAGE" }, typed);
  assert.throws(() => parseAllowedHost("https://a.test/v1"), { hint: /--allow-host a.test:443$/ });
  assert.deepEqual(["http://[::1]:81/x", "file:///x"].map(hostOfUrl), ["[::1]:81", undefined]);
});

test("the user's proxy is chosen as curl chooses it", () => {
  const env = { HTTPS_PROXY: "proxy.test:1", all_proxy: "socks5://proxy.test:2" };
  const chosen = (host, no_proxy, scheme = "https") =>
    upstreamFor({ ...env, no_proxy }, { host, port: 443 }, scheme);
  assert.deepEqual([chosen("a.test"), chosen("a.test", "", "http")], ["http://proxy.test:1", env.all_proxy]);
  for (const exceptions of ["*", "b.test, a.test", ".a.test", "*.a.test", "x.a.test:443"])
    assert.equal(chosen("x.a.test", exceptions), undefined, exceptions);
  for (const exceptions of ["xa.test", "a.test:80", "10.0.0.0/8", ","])
    assert.ok(chosen("x.a.test", exceptions));
  assert.deepEqual([chosen("10.1.2.3", "10.0.0.0/8"), chosen("localhost")], [undefined, undefined]);
});
