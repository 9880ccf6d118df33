// Logs in and starts the page.

import { App } from "./app.js";
import { stayLive } from "./live.js";
import { readRoute } from "./route.js";
import { connection, logIn } from "./session.js";
import { html, render } from "./view.js";

await logIn();
readRoute();
// A login link that is pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => (location.hash.startsWith("#login=") ? location.reload() : readRoute()));
if (connection.get() === "connecting") {
  // Nothing is asked before the stream is open, so that no change falls between the two.
  stayLive();
  await new Promise((resume) => connection.listen(resume));
}
render(html`<${App} />`, document.body);
