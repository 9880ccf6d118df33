// Erasures, with the receipt of each wallet that could have been sent what they erased.

import { download } from "../api.js";
import { count } from "../format.js";
import { Action } from "../parts/actions.js";
import { Badge, Card, Loaded, Time } from "../parts/basics.js";
import { Wallet } from "../parts/wallet.js";
import { useQuery } from "../query.js";
import { html } from "../view.js";

const SHOWN = 5;
const STATES = {
  outstanding: ["warn", "No receipt yet"],
  dropped: ["info", "Dropped"],
  compacted: ["good", "Dropped and compacted"],
};

const Holder = ({ address, state, request, overdue }) => html`
  <div class="row apart">
    <${Wallet} address=${address} />
    <span class="row">
      ${state && html`<${Badge} tone=${STATES[state][0]}>${STATES[state][1]}<//>`}
      ${request && html`<${Badge} tone=${request === "honoured" ? "good" : "warn"}>Request ${request}<//>`}
      ${overdue && html`<${Badge} tone="bad">Overdue<//>`}
    </span>
  </div>`;

const Erasure = ({ erasure }) => html`
  <li class="stack tight">
    <div class="row apart">
      <span><strong>${count(erasure.records, "record")}</strong>, <${Time} at=${erasure.at} />: ${erasure.complete ? "complete" : "not complete"}</span>
      <${Action} class="quiet" icon="download" work=${() => download(`erasure-${erasure.id.slice(0, 12)}.bundle`, { erasure: erasure.id })}>Certificate<//>
    </div>
    ${erasure.wallets.map((holder) => html`<${Holder} ...${holder} />`)}
    ${erasure.public && html`<p class="muted small">Some of it was public, and its readers are unknown.</p>`}
  </li>`;

/** One erasure, or with no id the latest. */
export const Erasures = ({ id }) => html`
  <${Card} title="Erasure receipts">
    <${Loaded} query=${useQuery("erasures", { id, limit: SHOWN })}>${({ erasures, more }) => html`
      <ul class="lines">
        ${erasures.map((erasure) => html`<${Erasure} key=${erasure.id} erasure=${erasure} />`)}
        <li class="muted small">
          ${erasures.length ? "Records include memories, turns and reviews. An erasure is complete once each wallet has compacted its store. A receipt is a wallet's signed claim, and not proof of deletion." : "Each time that you forget something, its receipts will show here."}
          ${more && html` <code>agent-node erasures</code> lists the older ones.`}
        </li>
      </ul>`}
    <//>
  <//>`;
