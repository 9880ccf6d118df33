// Erasures, with the receipt of each wallet that could have been sent what they erased.

import { count, moment } from "../format.js";
import { Badge, Card, Loaded } from "../parts/basics.js";
import { Download } from "../parts/download.js";
import { Wallet } from "../parts/wallet.js";
import { useQuery } from "../query.js";
import { html, useState } from "../view.js";

const SHOWN = 5;
const STATES = {
  outstanding: ["warn", "No receipt yet"],
  dropped: ["info", "Dropped"],
  compacted: ["good", "Dropped and compacted"],
};

// The node keeps no name of a forgotten scope, so these last only as long as the page is open.
const labels = new Map();

export const labelErasure = (id, scope) => labels.set(id, scope);

export const losses = (memories, turns) =>
  [(memories || !turns) && count(memories, "memory", "memories"), turns && `${count(turns, "turn")} of conversation`]
    .filter(Boolean)
    .join(" and ");

const Holder = ({ address, state, request, overdue, waits_for }) => html`
  <div class="row apart">
    <${Wallet} address=${address} />
    <span class="row">
      ${state && html`<${Badge} tone=${STATES[state][0]}>${STATES[state][1]}<//>`}
      ${request && html`<${Badge} tone=${request === "honoured" ? "good" : "warn"}>Request ${request}<//>`}
      ${waits_for.length > 0 && html`<${Badge} tone="warn">Waits for ${count(waits_for.length, "other machine")}<//>`}
      ${overdue && html`<${Badge} tone="bad">Overdue<//>`}
    </span>
  </div>`;

const Erasure = ({ erasure, proved, scope = labels.get(erasure.id) ?? erasure.scope }) => html`
  <li class="stack tight">
    <div class="row apart">
      <span>
        <strong>${erasure.memories === null ? count(erasure.records, "record") : losses(erasure.memories, erasure.turns)}</strong>${scope && html` in <bdi>${scope}</bdi>`}: ${erasure.complete ? "complete" : "not complete"}</span>
      ${!proved && html`<${Download} class="quiet" fileName=${`erasure-${erasure.id.slice(0, 12)}.bundle`} given=${{ erasure: erasure.id }}>Certificate<//>`}
    </div>
    <div class="about"><code>${erasure.id.slice(0, 12)}</code><span>${moment(erasure.at)}</span></div>
    ${erasure.wallets.map((holder) => html`<${Holder} ...${holder} />`)}
    ${erasure.public && html`<p class="muted small">Some of it was public, and its readers are unknown.</p>`}
    ${erasure.refused.map(({ id, author, code }) => html`<p class="muted small">Refused ${id.slice(0, 12)} by <${Wallet} address=${author} />: ${code}</p>`)}
  </li>`;

/** What a dropped certificate proves. */
export const Certificate = ({ erasure }) => html`
  <${Card} title="Certificate of an erasure">
    <ul class="lines">
      <${Erasure} erasure=${erasure} proved />
      <li class="muted small">A receipt is a wallet's signed claim that it has erased its copy. It is not proof of deletion.</li>
    </ul>
  <//>`;

/** One erasure, or with no id the latest. Those can be narrowed to a scope, whose hash is still known. */
export function Erasures({ id }) {
  const [scope, setScope] = useState();
  function find(event) {
    event.preventDefault();
    setScope(event.target.elements.scope.value.trim() || undefined);
  }
  return html`
  <${Card} title="Erasure receipts">
    ${!id && html`<form onSubmit=${find}><input name="scope" aria-label="Find the receipts of a scope" placeholder="Find by scope, such as /users/ann" /></form>`}
    <${Loaded} query=${useQuery("erasures", { id, scope, limit: SHOWN })}>${({ erasures, more }) => html`
      <ul class="lines">
        ${erasures.map((erasure) => html`<${Erasure} key=${erasure.id} erasure=${erasure} scope=${scope} />`)}
        <li class="muted small">
          ${erasures.length ? "An erasure is complete once each wallet has compacted its store after the last thing that it erased. A receipt is a wallet's signed claim, and not proof of deletion." : scope ? "Nothing was erased in that scope." : "Each time that you forget something, its receipts will show here."}
          ${more && html` <code>agent-node erasures</code> lists the older ones.`}
        </li>
      </ul>`}
    <//>
  <//>`;
}
