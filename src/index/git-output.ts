/** The fields of a stream that each end in the byte `separator`, a chunk's worth at a time. */
export async function* fieldsOf(output: AsyncIterable<Buffer>, separator: number): AsyncGenerator<Buffer[]> {
  let unfinished: Buffer[] = [];
  for await (const chunk of output) {
    const fields: Buffer[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(separator, start)) >= 0; start = end + 1) {
      const last = chunk.subarray(start, end);
      fields.push(unfinished.length > 0 ? Buffer.concat([...unfinished, last]) : last);
      unfinished = [];
    }
    unfinished.push(chunk.subarray(start));
    yield fields;
  }
}

export const NUL = 0;
export const NEWLINE = 10;
