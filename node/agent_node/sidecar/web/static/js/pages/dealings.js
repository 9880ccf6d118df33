// Grants and interactions, as the list of peers and the page of one both show them.

import { moment } from "../format.js";
import { Badge, Icon, Time } from "../parts/basics.js";
import { Opener } from "../parts/dialog.js";
import { Excerpt } from "../parts/memory.js";
import { Paged } from "../parts/paged.js";
import { Wallet } from "../parts/wallet.js";
import { html } from "../view.js";
import { EndAccess, scopeName } from "./sharing-forms.js";

export const GrantItem = ({ grant, named }) => html`
  <li class="row grant">
    <div>
      ${named && html`<${Wallet} address=${grant.address} />`}
      <div class="about">
        <${Badge} tone="info"><bdi>${scopeName(grant.scope)}</bdi><//>
        ${grant.scope === null && html`<code title="The grant's id">${grant.id.slice(0, 12)}</code>`}
        ${grant.team && html`<${Badge}>Team<//>`}
        ${grant.relay && html`<${Badge}>Relay<//>`}
        <span>${grant.until ? `Until ${moment(grant.until)}` : "No end date"}</span>
      </div>
    </div>
    <${Opener} form=${EndAccess} props=${{ grant }} class="danger">End access<//>
  </li>`;

const End = ({ address, message }) => (address ? html`<${Wallet} address=${address} />` : html`<bdi>${message.peer}</bdi>`);

function Standing({ message }) {
  if (!message.signed) return html`<${Badge} tone="warn">Unsigned<//>`;
  return message.receipted
    ? html`<${Badge} tone="good" icon="check-check">Receipted<//>`
    : html`<${Badge} tone="warn" icon="clock">No receipt yet<//>`;
}

const Message = ({ message }) => html`
  <${Excerpt} memory=${message} />
  <div class="about">
    <${End} address=${message.author} message=${message} /><${Icon} name="arrow-right" /><span class="unseen">to</span>
    <${End} address=${message.to} message=${message} />
    <${Standing} message=${message} />
    ${!message.reply_to && message.scope && html`<bdi>${message.scope}</bdi>`}
    ${!message.reply_to && message.run && html`<span>Run <code>${message.run}</code></span>`}
    ${message.forgotten_attachments > 0 && html`<span>${message.forgotten_attachments} attached and forgotten</span>`}
    <${Time} at=${message.at} />
  </div>
  ${message.attachments.map((copy) => html`<div class="attached" key=${copy.id}><${Badge}>Attached<//> <${Excerpt} memory=${copy} /></div>`)}`;

const Thread = ({ last }) => html`
  <ol class="thread" aria-label="Thread">
    <${Paged} name="thread" given=${{ id: last.id, limit: 5 }} items=${(page) => page.messages.toReversed()}>
      ${(message) => html`<li key=${message.id}><${Message} message=${message} /></li>`}
    <//>
  </ol>`;

export const Interactions = ({ address }) => html`
  <ul class="lines">
    <${Paged} name="interactions" given=${{ address, latest: true, limit: 10 }} items=${(page) => page.interactions}
      empty=${html`<span class="muted">None yet. What is sent with <code>agent-node send</code> shows here, with its signed receipt.</span>`}>
      ${(last) => html`<li key=${last.thread}>${last.reply_to ? html`<${Thread} last=${last} />` : html`<${Message} message=${last} />`}</li>`}
    <//>
  </ul>`;
