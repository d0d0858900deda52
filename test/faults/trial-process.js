// Runs each trial that its parent sends, and answers with the result or the failure.
import { trial } from "./trial.js";

const answer = (message) => process.connected && process.send(message);

process.on("message", (terms) =>
  trial(...terms).then(
    (result) => answer({ result }),
    ({ message, fired }) => answer({ failure: { message, fired } }),
  ),
);
