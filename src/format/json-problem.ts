import { createRequire } from "node:module";

type Parser = typeof import("jsonc-parser");

const CAUSES: Record<ReturnType<Parser["printParseErrorCode"]>, string> = {
  InvalidSymbol: "text that is no JSON value, perhaps without its double quotes",
  InvalidNumberFormat: "a malformed number",
  PropertyNameExpected: "a name in double quotes is missing, or a comma is one too many",
  ValueExpected: "a value is missing, or a comma is one too many",
  ColonExpected: "a colon is missing",
  CommaExpected: "a comma is missing",
  CloseBraceExpected: "a closing } is missing",
  CloseBracketExpected: "a closing ] is missing",
  EndOfFileExpected: "more text after the value",
  InvalidCommentToken: "a comment, which JSON does not allow",
  UnexpectedEndOfComment: "a comment, which JSON does not allow",
  UnexpectedEndOfString: "a string does not end on its line",
  UnexpectedEndOfNumber: "a malformed number",
  InvalidUnicode: "a malformed \\u escape",
  InvalidEscapeCharacter: "a backslash that is not doubled",
  InvalidCharacter: "a control character in a string",
  "<unknown ParseErrorCode>": "something unexpected",
};

/**
 * Why `JSON.parse` refused `text`, and where. Its own message lacks the position on some versions of Node, and
 * quotes the text, which may be a secret. `firstLine` is the number of the line on which `text` starts.
 */
export function jsonProblem(text: string, firstLine = 1): string {
  const { visit, printParseErrorCode } = createRequire(import.meta.url)("jsonc-parser") as Parser;
  let problem = "it is not JSON";
  const onError: NonNullable<Parameters<Parser["visit"]>[1]["onError"]> = (code, _, __, line, column) => {
    problem += ` (line ${firstLine + line}, column ${column + 1}: ${CAUSES[printParseErrorCode(code)]})`;
    throw new SyntaxError(problem);
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch {
    // The first error ends the visit, and so does nesting too deep for the stack.
  }
  return problem;
}
