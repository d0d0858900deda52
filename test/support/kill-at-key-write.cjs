// Preloaded into a process, this kills it just before its Nth rename or removal of a key or a pin.
// Counting starts once the file KILL_WHEN exists, if that is set.
const fs = require("node:fs");

let left = Number(process.env.KILL_AT);
for (const name of ["renameSync", "rmSync"]) {
  const real = fs[name];
  fs[name] = (path, ...rest) => {
    const counts = /\/(keys|pins)\//.test(path) && fs.existsSync(process.env.KILL_WHEN ?? "/");
    if (counts && --left === 0) process.kill(process.pid, "SIGKILL");
    return real(path, ...rest);
  };
}
require("node:module").syncBuiltinESMExports();
