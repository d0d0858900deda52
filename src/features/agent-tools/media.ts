// What a file is, for those who are told about it rather than shown its bytes.
const IMAGE_TYPES = new Map(
  Object.entries({
    avif: "image/avif",
    bmp: "image/bmp",
    gif: "image/gif",
    ico: "image/x-icon",
    jpeg: "image/jpeg",
    jpg: "image/jpeg",
    png: "image/png",
    svg: "image/svg+xml",
    webp: "image/webp",
  }),
);

export const imageType = (path: string): string | undefined =>
  IMAGE_TYPES.get(/\.(\w+)$/.exec(path)?.[1]!.toLowerCase() ?? "");

export const SNIFFED_BYTES = 8000;

/** Git's own test. */
export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, SNIFFED_BYTES).includes(0);
