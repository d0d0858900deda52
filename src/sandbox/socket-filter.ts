import { AwbsError } from "../base/errors.js";

const MACHINES: Partial<Record<NodeJS.Architecture, { audit: number; socket: number }>> = {
  x64: { audit: 0xc000003e, socket: 41 },
  arm64: { audit: 0xc00000b7, socket: 198 },
};
const [LOAD, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06];
const [CALL_AT, MACHINE_AT, FIRST_ARGUMENT_AT] = [0, 4, 16];
const [X32_CALLS, IO_URING_SETUP, AF_UNIX] = [0x40000000, 425, 1];
const [ALLOW, REFUSE] = [0x7fff0000, 0x00050001];

/** A seccomp program that lets no Unix socket be opened. Socket pairs, which reach nothing, still work. */
export function withoutUnixSockets(): Buffer {
  const machine = MACHINES[process.arch];
  if (!machine) {
    throw new AwbsError(
      "E_SANDBOX_UNAVAILABLE",
      `The session's D-Bus has an abstract address, which the sandbox cannot hide on ${process.arch}.`,
      "Add --no-network, or --no-sandbox.",
    );
  }
  // Each is an operation, its value, and how many steps to skip if a test holds and if it does not.
  const steps: [number, number, number?, number?][] = [
    [LOAD, MACHINE_AT],
    [IF_EQUAL, machine.audit, 0, 7],
    [LOAD, CALL_AT],
    [IF_AT_LEAST, X32_CALLS, 5, 0],
    [IF_EQUAL, IO_URING_SETUP, 4, 0],
    [IF_EQUAL, machine.socket, 0, 2],
    [LOAD, FIRST_ARGUMENT_AT],
    [IF_EQUAL, AF_UNIX, 1, 0],
    [RETURN, ALLOW],
    [RETURN, REFUSE],
  ];
  const program = Buffer.alloc(steps.length * 8);
  steps.forEach(([operation, value, ifTrue = 0, ifFalse = 0], index) => {
    program.set([operation, 0, ifTrue, ifFalse], index * 8);
    program.writeUInt32LE(value, index * 8 + 4);
  });
  return program;
}
