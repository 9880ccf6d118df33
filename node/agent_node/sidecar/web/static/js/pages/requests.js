// Requests to erase, from users in conversation and from other wallets.

import { call } from "../api.js";
import { count, short } from "../format.js";
import { Action } from "../parts/actions.js";
import { Card, Notice, Time } from "../parts/basics.js";
import { Dialog, Opener } from "../parts/dialog.js";
import { MemoryItem } from "../parts/memory.js";
import { Wallet } from "../parts/wallet.js";
import { html } from "../view.js";
import { Erasing, Forget } from "./memory-forms.js";
import { scopeName } from "./sharing-forms.js";

const Final = ({ author, notice }) =>
  notice
    ? html`<${Notice} tone="warn">Your answer is signed and final. ${notice}<//>`
    : html`<p>Your answer is signed and final, and goes to ${short(author)} with the next sync.</p>`;

const Honour = ({ request: { id, author, scope, notice } }) => html`
  <${Erasing} title="Erase what you wrote in ${scopeName(scope)}?" verb="Erase" evenNothing chosen=${id}
    erase=${async (more) => (await call("answer", { id, verdict: "honour", ...more })).erased}>
    <${Final} author=${author} notice=${notice} />
  <//>`;

const Refuse = ({ request: { id, author, notice } }) => html`
  <${Dialog} title="Refuse this request?" verb="Refuse" danger submit=${() => call("answer", { id, verdict: "refuse" }).then(() => "Refused.")}>
    <p>Nothing is erased.</p>
    <${Final} author=${author} notice=${notice} />
  <//>`;

const FromPeer = ({ request }) => html`
  <li class="stack tight">
    <p><${Wallet} address=${request.author} /> asked you to erase <bdi>${scopeName(request.scope)}</bdi>, <${Time} at=${request.at} />.</p>
    ${
      request.fault
        ? html`<p class="small error">It can't be answered: ${request.fault}</p>`
        : html`
        <div class="row">
          <${Opener} form=${Honour} props=${{ request }} class="danger" icon="eraser">Honour<//>
          <${Opener} form=${Refuse} props=${{ request }}>Refuse<//>
        </div>`
    }
  </li>`;

const putBack = ({ id }) => call("review", { id, action: "approve" }).then(() => "Put back in use.");

const FromUser = ({ request }) => html`
  <${MemoryItem} memory=${request}>
    <p class="small muted">${request.count ? `It took ${count(request.count, "other record")}:` : "It matched nothing else."}</p>
    <ul class="lines">
      ${request.taken.map((memory) => html`<${MemoryItem} key=${memory.id} memory=${memory} within=${request.scope} />`)}
      ${request.count > request.taken.length && html`<li class="muted">And ${request.count - request.taken.length} more.</li>`}
    </ul>
    <div class="row choices">
      <${Opener} form=${Forget} props=${{ selector: { id: request.id } }} class="danger" icon="eraser">Forget<//>
      <${Action} work=${() => putBack(request)}>Keep in use<//>
    </div>
  <//>`;

export const Requests = ({ pending: { to_forget, requests } }) => html`
  ${
    to_forget.length > 0 &&
    html`
    <${Card} title="Users asked to have these forgotten">
      <ul class="lines">${to_forget.map((request) => html`<${FromUser} key=${request.id} request=${request} />`)}</ul>
    <//>`
  }
  ${
    requests.length > 0 &&
    html`
    <${Card} title="Peers' requests to erase">
      <ul class="lines">${requests.map((request) => html`<${FromPeer} key=${request.id} request=${request} />`)}</ul>
    <//>`
  }`;
