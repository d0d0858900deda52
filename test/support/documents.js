// The smallest documents that their formats allow.
import { strToU8, zipSync } from "fflate";

const OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const space = (kind) => `http://schemas.openxmlformats.org/${kind}/2006/main`;

const relations = (list) =>
  `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${list
    .map(
      ([kind, target], at) => `<Relationship Id="rId${at + 1}" Type="${OFFICE}/${kind}" Target="${target}"/>`,
    )
    .join("")}</Relationships>`;

function office(main, files) {
  const all = { "_rels/.rels": relations([["officeDocument", main]]), ...files };
  return Buffer.from(
    zipSync(Object.fromEntries(Object.entries(all).map(([name, xml]) => [name, strToU8(xml)]))),
  );
}

/** Each page is one paragraph, whose words are separate runs. */
export function docx(pages) {
  const runs = (text) =>
    text
      .split(/(?= )/)
      .map((word) => `<w:r><w:t xml:space="preserve">${word}</w:t></w:r>`)
      .join("");
  const body = pages
    .map((text) => `<w:p>${runs(text)}</w:p>`)
    .join('<w:p><w:r><w:br w:type="page"/></w:r></w:p>');
  const document = `<w:document xmlns:w="${space("wordprocessingml")}"><w:body>${body}</w:body></w:document>`;
  return office("word/document.xml", { "word/document.xml": document });
}

/** The slides' files are numbered backwards, as after reordering them. */
export function pptx(slides) {
  const file = (at) => `slides/slide${slides.length - at}.xml`;
  const ids = slides.map((_, at) => `<p:sldId id="${256 + at}" r:id="rId${at + 1}"/>`).join("");
  const names = `xmlns:p="${space("presentationml")}" xmlns:a="${space("drawingml")}" xmlns:r="${OFFICE}"`;
  return office("ppt/presentation.xml", {
    "ppt/presentation.xml": `<p:presentation ${names}><p:sldIdLst>${ids}</p:sldIdLst></p:presentation>`,
    "ppt/_rels/presentation.xml.rels": relations(slides.map((_, at) => ["slide", file(at)])),
    ...Object.fromEntries(
      slides.map((text, at) => [
        `ppt/${file(at)}`,
        `<p:sld ${names}><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:sld>`,
      ]),
    ),
  });
}

/** Each sheet is one row of cells. */
export function xlsx(sheets) {
  const names = `xmlns="${space("spreadsheetml")}" xmlns:r="${OFFICE}"`;
  const list = Object.entries(sheets);
  const cell = (value, at) =>
    `<c r="${"ABC"[at]}1" ${typeof value === "number" ? `><v>${value}</v>` : `t="inlineStr"><is><t>${value}</t></is>`}</c>`;
  const tabs = list
    .map(([name], at) => `<sheet name="${name}" sheetId="${at + 1}" r:id="rId${at + 1}"/>`)
    .join("");
  return office("xl/workbook.xml", {
    "xl/workbook.xml": `<workbook ${names}><sheets>${tabs}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relations(
      list.map((_, at) => ["worksheet", `worksheets/sheet${at + 1}.xml`]),
    ),
    ...Object.fromEntries(
      list.map(([, cells], at) => [
        `xl/worksheets/sheet${at + 1}.xml`,
        `<worksheet ${names}><sheetData><row r="1">${cells.map(cell).join("")}</row></sheetData></worksheet>`,
      ]),
    ),
  });
}

/** The text is written in hexadecimal, so that only a parser finds it. */
export function pdf(pages) {
  const font = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>";
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${3 + 2 * at} 0 R`).join(" ")}] >>`,
    ...pages.flatMap((text, at) => {
      const drawing = `BT /F 12 Tf 20 100 Td <${Buffer.from(text).toString("hex")}> Tj ET`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 200] ${font} /Contents ${4 + 2 * at} 0 R >>`,
        `<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`,
      ];
    }),
  ];
  let file = "%PDF-1.4\n";
  const table = objects.map((body, at) => {
    const row = `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${at + 1} 0 obj\n${body}\nendobj\n`;
    return row;
  });
  const size = objects.length + 1;
  return `${file}xref\n0 ${size}\n0000000000 65535 f \n${table.join("")}trailer\n<< /Size ${size} /Root 1 0 R >>\nstartxref\n${file.length}\n%%EOF\n`;
}
