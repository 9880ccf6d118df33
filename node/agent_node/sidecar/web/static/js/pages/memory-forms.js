// The dialogs that write, correct and forget memories.

import { ApiError, call, parseJson } from "../api.js";
import { capital, count, number } from "../format.js";
import { Badge, Loaded, Notice } from "../parts/basics.js";
import { Check, Dialog, Field } from "../parts/dialog.js";
import { MemoriesById, TYPES } from "../parts/memory.js";
import { useLive } from "../query.js";
import { go } from "../route.js";
import { html, useState } from "../view.js";
import { labelErasure, losses } from "./erasures.js";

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
    return text?.trim() ? parseJson(text) : undefined;
  } catch {
    throw new ApiError({ argument: "value", message: "That is not JSON. Check its quotes, commas and brackets." });
  }
}

export function Correct({ memory }) {
  async function submit({ text = "" }, edited) {
    const written = await call("correct", { id: memory.id, text, value: parseValue(edited.value) });
    if (written.id === memory.id) throw new Error("Nothing has changed. Edit the text, or cancel.");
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
        It keeps its source, date, status and links. The old words leave recall, and stay in the history until you forget the memory.
      </p>
    <//>`;
}

const Loss = ({ scope, memories, turns, outside }) => html`
  <li class="row apart">
    <span><bdi>${scope ?? "A scope with no known name"}</bdi> ${outside && html`<${Badge} tone="warn">Outside what you chose<//>`}</span>
    <span>${losses(memories, turns)}</span>
  </li>`;

function Preview({ preview }) {
  const { forgotten, derived, turns, ids, turn_ids, scopes, asked } = preview;
  const asks = asked > 0 && ` It asks ${count(asked, "wallet")} to erase their own.`;
  if (!forgotten && !turns) return html`<p class="muted">Nothing is left to forget.${asks}</p>`;
  const chosen = forgotten - derived;
  const unlisted = forgotten - scopes.reduce((sum, each) => sum + each.memories, 0);
  return html`
    <${Notice} tone="warn">
      This erases ${losses(forgotten, turns)} for good. Yours also go from the peers that follow you. Of a peer's, only your copy goes.
      ${asks} The last bytes then leave the disk by themselves.
    <//>
    <div class="preview stack" tabindex="0">
      <ul class="lines" aria-label="Scopes">
        ${scopes.map((loss) => html`<${Loss} ...${loss} />`)}
        ${unlisted > 0 && html`<li class="muted">And ${number(unlisted)} in other scopes.</li>`}
      </ul>
      ${
        derived > 0 &&
        html`
        <h3>What else goes: ${count(derived, "linked memory", "linked memories")}</h3>
        <${MemoriesById} ids=${ids.slice(chosen)} total=${derived} />`
      }
      ${chosen > 0 && html`<h3>What you chose: ${count(chosen, "memory", "memories")}</h3><${MemoriesById} ids=${ids.slice(0, chosen)} total=${chosen} />`}
      ${turns > 0 && html`<h3>What was said: ${count(turns, "turn")}</h3><${MemoriesById} ids=${turn_ids} total=${turns} />`}
    </div>`;
}

/** A dialog that erases just what its preview showed. `erase` calls the operation with more arguments. */
export function Erasing({ chosen, erase, evenNothing, after, children, ...rest }) {
  // The preview holds still while it is read. It is made again only when the node has refused it as out of date.
  const [tries, setTries] = useState(0);
  const preview = useLive(() => erase({ dry_run: true }), [chosen, tries], { still: true });
  async function submit() {
    const done = await erase({ seen: preview.data.version }).catch((error) => {
      setTries(tries + 1);
      throw error;
    });
    if (done.erasure) labelErasure(done.erasure, preview.data.scopes.find((each) => !each.outside)?.scope);
    after?.(done);
    const asked = done.asked ? `, and asked ${count(done.asked, "wallet")}` : "";
    const receipt = done.erasure ? ` Its receipt is ${done.erasure.slice(0, 12)}.` : "";
    const text = `Forgot ${losses(done.forgotten, done.turns)}${asked}.${receipt}`;
    const lacking = done.bytes?.mib_to_free;
    return lacking ? { tone: "warn", text: `${text} Free ${number(lacking)} MiB of disk, or the bytes can't leave it.` } : text;
  }
  const shown = !preview.outdated && preview.data;
  const ready = Boolean(shown && (evenNothing || shown.forgotten + shown.turns + shown.asked));
  return html`
    <${Dialog} danger ready=${ready} submit=${submit} ...${rest}>
      ${children}
      <${Loaded} query=${preview}>${(data) => html`<${Preview} preview=${data} />`}<//>
    <//>`;
}

/** `versions` selects every version of the memory's key, for the owner to choose instead. `after` gets the result. */
export function Forget({ selector, versions, after }) {
  const [wider, setWider] = useState(false);
  const chosen = wider ? (versions ?? { ...selector, ask_peers: true }) : selector;
  const choice = versions
    ? { label: "Forget every version of its key", hint: "Otherwise the other versions stay in its history." }
    : selector.scope && { label: "Also ask its readers to erase what they wrote there" };
  return html`
    <${Erasing} title=${selector.id ? "Forget this memory?" : `Forget ${selector.scope} and all below it?`} verb="Forget"
      chosen=${chosen} erase=${(more) => call("forget", { ...chosen, ...more })} after=${after}>
      ${choice && html`<${Check} ...${choice} checked=${wider} onChange=${() => setWider(!wider)} />`}
    <//>`;
}
