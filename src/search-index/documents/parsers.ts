// The text of each format of document, in its pages, sheets or slides.
import { posix } from "node:path";
import { fileURLToPath } from "node:url";
import { DOMParser, type Element, type Node } from "@xmldom/xmldom";
import { unzipSync } from "fflate";
import { decodeText } from "../../base/encoding.js";
import { Unreadable, type Format } from "./converted.js";

const MOST_XML_BYTES = 128 * 1024 * 1024;

export interface Part {
  name: string | undefined;
  text: string;
}

/** The XML files in the ZIP archive of an Office document. */
class OfficePackage {
  private readonly files: Record<string, Uint8Array>;

  constructor(bytes: Buffer) {
    let size = 0;
    this.files = unzipSync(bytes, {
      filter({ name, originalSize }) {
        if (!/\.(xml|rels)$/.test(name)) return false;
        if ((size += originalSize) <= MOST_XML_BYTES) return true;
        throw new Unreadable(`it unpacks to more than ${MOST_XML_BYTES / 2 ** 20} MiB`);
      },
    });
  }

  /** The root element of the file `name`. */
  xml(name: string): Element {
    const bytes = this.files[name];
    if (!bytes) throw new Error(`${name} is missing`);
    return new DOMParser().parseFromString(decodeText(bytes, name), "text/xml").documentElement!;
  }

  /** The files to which the file `name` refers. "" is the package itself. */
  related(name: string): { id: string; kind: string; target: string }[] {
    const list = posix.join(name && posix.dirname(name), "_rels", `${posix.basename(name)}.rels`);
    return (this.files[list] ? below(this.xml(list), "Relationship") : []).map((relation) => ({
      id: relation.getAttribute("Id")!,
      kind: posix.basename(relation.getAttribute("Type")!),
      target: posix.resolve("/", name && posix.dirname(name), relation.getAttribute("Target")!).slice(1),
    }));
  }

  get main(): string {
    const found = this.related("").find(({ kind }) => kind === "officeDocument");
    if (!found) throw new Error("it names no main part");
    return found.target;
  }
}

const below = (element: Element, name: string): Element[] => [...element.getElementsByTagNameNS("*", name)];

const PAGE_BREAK = "\f";

/** Word and PowerPoint use the same names for paragraphs, runs and tables. A row of a table becomes one line. */
function textOf(node: Node): string {
  const inner = (): string => Array.from(node.childNodes, textOf).join("");
  switch (node.localName) {
    case "t":
      return node.textContent ?? "";
    case "p":
    case "tr":
      return `${inner()}\n`;
    case "tc":
      return `${inner().replace(/\n$/, "").replaceAll("\n", " ")}\t`;
    case "tab":
      return "\t";
    case "noBreakHyphen":
      return "-";
    case "br":
      return (node as Element).getAttribute("w:type") === "page" ? PAGE_BREAK : "\n";
    case "lastRenderedPageBreak":
      return "\v";
    // Settings, a second copy of a drawing, and the old place of moved text.
    case "pPr":
    case "Fallback":
    case "moveFrom":
      return "";
    default:
      return inner();
  }
}

/** A file of Word has no fixed pages. It has the breaks that were typed, and those of Word's last layout. */
function pagesOf(body: string): Part[] {
  // A layout break is moved to the end of its paragraph, so that a phrase stays on one line.
  const marked = body.replace(/\f\s*\v/g, PAGE_BREAK).replace(/^.*\v.*$/gm, (line) => {
    const breaks = PAGE_BREAK.repeat(line.split("\v").length - 1);
    return line.startsWith("\v") ? breaks + line.replaceAll("\v", "") : line.replaceAll("\v", "") + breaks;
  });
  return marked.split(PAGE_BREAK).map((text, at) => ({ name: `page ${at + 1}`, text }));
}

const BESIDE_BODY = ["footnotes", "endnotes", "comments", "header", "footer"];

export const PARSERS: Record<Format, (bytes: Buffer) => Promise<Part[]>> = {
  async docx(bytes) {
    const office = new OfficePackage(bytes);
    const others = office.related(office.main).filter(({ kind }) => BESIDE_BODY.includes(kind));
    return [
      ...pagesOf(textOf(office.xml(office.main))),
      ...others.map(({ kind, target }) => ({ name: kind, text: textOf(office.xml(target)) })),
    ];
  },

  async pptx(bytes) {
    const office = new OfficePackage(bytes);
    const related = office.related(office.main);
    return below(office.xml(office.main), "sldId").flatMap((slide, at) => {
      const target = related.find(({ id }) => id === slide.getAttribute("r:id"))?.target;
      if (!target) return [];
      const notes = office.related(target).filter(({ kind }) => kind === "notesSlide");
      const texts = [target, ...notes.map((note) => note.target)].map((name) => textOf(office.xml(name)));
      return { name: `slide ${at + 1}`, text: texts.join("\n") };
    });
  },

  async xlsx(bytes) {
    // This refuses an archive that unpacks to too much.
    void new OfficePackage(bytes);
    const { default: readWorkbook } = await import("read-excel-file/node");
    const cellText = (cell: unknown): string =>
      cell instanceof Date
        ? cell.toISOString().replace(/(T00:00:00)?\.000Z$/, "")
        : String(cell ?? "").replace(/\s+/g, " ");
    return (await readWorkbook(bytes)).map(({ sheet, data }) => ({
      name: `sheet ${sheet}`,
      text: data.map((row) => row.map(cellText).join("\t").trimEnd()).join("\n"),
    }));
  },

  async pdf(bytes) {
    // Later major versions of PDF.js need a newer Node than git-awbs does.
    const { getDocument } = await import("pdfjs-dist/legacy/build/pdf.mjs");
    const loading = getDocument({
      data: new Uint8Array(bytes),
      // Many Chinese, Japanese and Korean fonts name one of these maps instead of holding their own.
      cMapUrl: fileURLToPath(new URL("cmaps/", import.meta.resolve("pdfjs-dist/package.json"))),
      isEvalSupported: false,
    });
    try {
      const document = await loading.promise;
      const pages: Part[] = [];
      for (let number = 1; number <= document.numPages; number++) {
        const { items } = await (await document.getPage(number)).getTextContent();
        const pieces = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : ""));
        pages.push({ name: `page ${number}`, text: pieces.join("") });
      }
      if (pages.some(({ text }) => text.trim())) return pages;
      throw new Unreadable("it holds no text, and may be a scan");
    } finally {
      await loading.destroy();
    }
  },
};
