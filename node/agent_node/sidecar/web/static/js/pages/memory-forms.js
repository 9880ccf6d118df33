// The dialogs that write, correct and forget memories.

import { call, parseJson } from "../api.js";
import { capital, count } from "../format.js";
import { useKnown } from "../known.js";
import { Loaded, Notice } from "../parts/basics.js";
import { Check, Dialog, Field } from "../parts/dialog.js";
import { MemoriesById, TYPES } from "../parts/memory.js";
import { useLive } from "../query.js";
import { go } from "../route.js";
import { html, useState } from "../view.js";

export function Remember({ scope = "/" }) {
  async function submit(fields) {
    const { status } = await call("remember", fields);
    return status === "proposed" ? "Written. This scope's policy holds it for review." : "Remembered.";
  }
  return html`
    <${Dialog} title="New memory" verb="Remember" submit=${submit}>
      <${Field} as="textarea" label="Text" name="text" rows="4" required />
      <div class="columns">
        <${Field} label="Scope" name="scope" defaultValue=${scope} />
        <${Field} as="select" label="Type" name="type">
          <option value="">Default</option>
          ${TYPES.map((type) => html`<option value=${type}>${capital(type)}</option>`)}
        <//>
      </div>
      <${Field} label="Key" name="key" hint="Optional. Writing to the same key again makes a new version." />
    <//>`;
}

function parseValue(text) {
  try {
    return text && parseJson(text);
  } catch (error) {
    throw new Error(`The value is not JSON: ${error.message}.`, { cause: error });
  }
}

export function Correct({ memory }) {
  const { me } = useKnown();
  const { id, scope, key, type, session, metadata, expires, decay } = memory;
  async function submit({ text, value }) {
    const kept = { scope, key, session, metadata, decay, ttl: expires, type: TYPES.includes(type) ? type : null };
    const written = await call("remember", { ...kept, text, value: parseValue(value) });
    if (written.id === id) throw new Error("Nothing has changed. Edit the text, or cancel.");
    if (written.status === "proposed") await call("review", { id: written.id, action: "approve" });
    if ((await call("show", { id })).status !== "superseded") await call("review", { id, action: "contradict" });
    go(`memories/${written.id}`);
    return "Corrected. The earlier memory is superseded.";
  }
  return html`
    <${Dialog} title="Correct this memory" verb="Save correction" submit=${submit}>
      <${Field} as="textarea" label="Text" name="text" rows="5" defaultValue=${memory.text} />
      ${
        memory.value !== null &&
        html`
        <${Field} as="textarea" label="Value, as JSON" name="value" rows="4" defaultValue=${JSON.stringify(memory.value, null, 2)} />`
      }
      <p class="muted">
        ${
          memory.author === me
            ? "The correction is a new signed memory. The old one leaves recall, and stays in the history until you forget it."
            : "The correction is your own memory. The peer's leaves your recall, and stays as it is on their node."
        }
      </p>
    <//>`;
}

function Preview({ preview: { forgotten, derived, ids } }) {
  if (!forgotten) return html`<p class="muted">Nothing is left to forget.</p>`;
  const chosen = forgotten - derived;
  return html`
    <${Notice} tone="warn">
      This erases ${count(forgotten, "memory", "memories")} for good. Yours also go from the peers that follow you. Of a peer's, only your copy goes.
    <//>
    <div class="preview stack" tabindex="0">
      <${MemoriesById} ids=${ids.slice(0, chosen)} total=${chosen} />
      ${
        derived > 0 &&
        html`
        <h3>What else goes: ${count(derived, "linked memory", "linked memories")}</h3>
        <${MemoriesById} ids=${ids.slice(chosen)} total=${derived} />`
      }
    </div>`;
}

/** `versions` selects every version of the memory's key, for the owner to choose instead. */
export function Forget({ selector, versions }) {
  const [every, setEvery] = useState(false);
  const chosen = every ? versions : selector;
  const preview = useLive(async () => ({ ...(await call("forget", { ...chosen, dry_run: true })), chosen }), chosen);
  async function submit() {
    const { forgotten } = await call("forget", chosen);
    go("memories");
    return `Forgot ${count(forgotten, "memory", "memories")}.`;
  }
  const ready = preview.data?.chosen === chosen && preview.data.forgotten > 0;
  return html`
    <${Dialog} title=${selector.id ? "Forget this memory?" : `Forget ${selector.scope} and all below it?`}
      verb="Forget" danger ready=${ready} submit=${submit}>
      ${
        versions &&
        html`
        <${Check} label="Forget every version of its key" checked=${every} onChange=${() => setEvery(!every)} />`
      }
      <${Loaded} query=${preview}>${(data) => html`<${Preview} preview=${data} />`}<//>
    <//>`;
}
