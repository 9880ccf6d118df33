// A memory in brief, as lists show it.

import { call } from "../api.js";
import { whereTaught } from "../excerpts.js";
import { capital, cut, percent, words } from "../format.js";
import { useLive } from "../query.js";
import { link } from "../route.js";
import { html } from "../view.js";
import { Badge, Loaded, Time } from "./basics.js";
import { Wallet } from "./wallet.js";

export const TYPES = [
  "semantic",
  "episodic",
  "decision",
  "preference",
  "procedural",
  "constraint",
  "failure",
  "outcome",
  "pattern",
];
export const STATUS_TONES = { active: "good", proposed: "warn", stale: "warn", quarantined: "bad", superseded: "" };

const EXCERPT = 600;
const LISTED = 20;

export const Status = ({ status }) => html`<${Badge} tone=${STATUS_TONES[status]}>${capital(status)}<//>`;

/** The start of a memory. Of a long one, the part that a search found, or that taught some `lessons`. */
export function Excerpt({ memory, lessons = [], most = EXCERPT, class: kind = "" }) {
  const taught = whereTaught(words(memory), lessons);
  const text = taught ?? cut(memory.passage ?? words(memory), most);
  return html`<a class="words ${taught ? "" : `clamped ${kind}`}" href=${link(`memories/${memory.id}`)}>${text}</a>`;
}

/** The scope goes without saying `within` it. */
export const About = ({ memory, within }) => html`
  <div class="about">
    <${Badge}>${memory.type}<//>
    ${memory.status !== "active" && html`<${Status} status=${memory.status} />`}
    ${memory.conflicts.length > 0 && html`<${Badge} tone="bad">In conflict<//>`}
    ${memory.scope !== within && html`<bdi>${memory.scope}</bdi>`}
    ${memory.key && html`<code title="Key"><bdi>${memory.key}</bdi></code>`}
    <${Wallet} address=${memory.author} />
    ${memory.confidence < 1 && html`<span>${percent(memory.confidence)} sure</span>`}
    <${Time} at=${memory.at} />
  </div>`;

export const MemoryItem = ({ memory, within, lessons, children }) => html`
  <li class="memory"><${Excerpt} memory=${memory} lessons=${lessons} /><${About} memory=${memory} within=${within} />${children}</li>`;

const shown = (id) =>
  call("show", { id }).catch((error) => (error.code === "not_found" ? { id, gone: true } : Promise.reject(error)));

export function MemoriesById({ ids, total = ids.length, lessons }) {
  const query = useLive(() => Promise.all(ids.slice(0, LISTED).map(shown)), ids);
  return html`
    <${Loaded} query=${query}>${(memories) => html`
      <ul class="lines">
        ${memories.map((memory) =>
          memory.gone
            ? html`<li class="muted"><code>${memory.id.slice(0, 12)}</code> is forgotten, expired or not shared with this agent.</li>`
            : html`<${MemoryItem} key=${memory.id} memory=${memory} lessons=${lessons} />`,
        )}
        ${total > LISTED && html`<li class="muted">And ${(total - LISTED).toLocaleString()} more.</li>`}
      </ul>`}
    <//>`;
}
