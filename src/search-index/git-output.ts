/** The fields of a stream that each end in `separator`, a chunk's worth at a time. */
export async function* fieldsOf(
  output: AsyncIterable<Buffer>,
  separator: "\0" | "\n",
  encoding: "latin1" | "utf8" = "latin1",
): AsyncGenerator<string[]> {
  let unfinished: Buffer[] = [];
  for await (const chunk of output) {
    const end = chunk.lastIndexOf(separator);
    if (end >= 0) {
      yield Buffer.concat([...unfinished, chunk.subarray(0, end)])
        .toString(encoding)
        .split(separator);
      unfinished = [];
    }
    unfinished.push(chunk.subarray(end + 1));
  }
}
