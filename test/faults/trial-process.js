// Runs each trial that its parent sends, and answers with the result or the failure.
import { trial } from "./trial.js";

process.on("message", (terms) =>
  trial(...terms).then(
    (result) => process.send({ result }),
    ({ message, fired }) => process.send({ failure: { message, fired } }),
  ),
);
