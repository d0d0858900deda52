import { options, render } from "preact";
import { App } from "./app.js";
import { signIn } from "./store/connection.js";
import { keepFocus } from "./store/kept.js";
import { listenForKeys } from "./store/keys.js";
import { go } from "./store/route.js";

// The page is drawn before the next key arrives, so a key always acts on what is on the screen.
options.debounceRendering = queueMicrotask;

// A restarted server's address differs from this page's only in its fragment, which loads nothing by itself.
addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());

const token = /^#token=([\w-]+)/.exec(location.hash)?.[1];
if (token) {
  go({ section: "changesets" }, { replace: true });
  await signIn(token);
}
document.body.replaceChildren();
render(<App />, document.body);
listenForKeys();
keepFocus();
