// Inflates into the caller's memory. `inflateSync` makes a stream and a buffer for each call, which only a full garbage
// collection frees, and over many small inputs that doubles the time. So this drives the engine of one stream, as
// `inflateSync` does itself. Node does not document that, so a caller must have another way to go when this throws.
import { constants, createInflate, type Inflate } from "node:zlib";

type Range = [buffer: Buffer, start: number, length: number];

interface Engine extends Inflate {
  _handle: { writeSync(flush: number, ...inputAndOutput: [...Range, ...Range]): void };
  /** First in it is the room that is left in the output. */
  _writeState: Uint32Array;
}

let engine: Engine | undefined;

/** Puts `size` bytes at the start of `room`. Throws unless the zlib stream `input` is intact and holds just as many. */
export function inflateInto(input: Buffer, room: Buffer, size: number): void {
  if (size >= room.length) throw new RangeError("The data is too large to hold in memory.");
  if (!engine || engine.destroyed) engine = createInflate().on("error", () => undefined) as Engine;
  engine.reset();
  // Only with room to spare does the engine object to a stream that stops short of its end.
  engine._handle.writeSync(constants.Z_FINISH, input, 0, input.length, room, 0, size + 1);
  if (engine.destroyed || engine._writeState[0] !== 1)
    throw new RangeError("The compressed data is damaged.");
}
