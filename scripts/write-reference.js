import { writeFileSync } from "node:fs";
import { markdownReference } from "./reference.js";

writeFileSync("docs/commands.md", markdownReference());
