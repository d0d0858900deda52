// What a file is, for those who are told about it rather than shown its bytes.
import { extensionOf } from "./paths.js";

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

export const imageType = (path: string): string | undefined => IMAGE_TYPES.get(extensionOf(path));
