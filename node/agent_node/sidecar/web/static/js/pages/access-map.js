// A picture of who reads what from whom. Memory flows from left to right, or on a phone downwards.

import { useKnown } from "../known.js";
import { Badge } from "../parts/basics.js";
import { Wallet } from "../parts/wallet.js";
import { link } from "../route.js";
import { html } from "../view.js";
import { scopeName } from "./sharing-forms.js";

const Wires = ({ count, inward }) => html`
  <div class="wires ${inward ? "inward" : "outward"} ${count ? "" : "none"}" aria-hidden="true">
    <svg viewBox="0 0 100 100" preserveAspectRatio="none">
      ${Array.from({ length: count }, (_, place) => {
        const peer = (100 * (place + 0.5)) / count;
        const [from, to] = inward ? [peer, 50] : [50, peer];
        return html`<path d="M0 ${from} C 50 ${from}, 50 ${to}, 100 ${to}" />`;
      })}
    </svg>
  </div>`;

const Column = ({ label, flows, none, class: side }) => html`
  <h3 class="muted small ${side}">${label}</h3>
  <ul class=${side} aria-label=${label}>
    ${flows.map(
      ({ address, scopes }) => html`
      <li key=${address}>
        <a href=${link(`peers/${address}`)}>
          <${Wallet} address=${address} plain />
          <span class="row">
            ${scopes.map((scope) => html`<${Badge} tone="info"><bdi>${scopeName(scope)}</bdi><//>`)}
            ${!scopes.length && html`<span class="muted small">Grants you nothing yet</span>`}
          </span>
        </a>
      </li>`,
    )}
    ${!flows.length && html`<li class="muted">${none}</li>`}
  </ul>`;

export function AccessMap({ peers, grants }) {
  const { status, me } = useKnown();
  const sources = peers
    .filter((peer) => peer.followed)
    .map((peer) => ({ address: peer.address, scopes: peer.reads }));
  const readers = [...Map.groupBy(grants, (grant) => grant.address)].map(([address, held]) => ({
    address,
    scopes: held.map((grant) => grant.scope),
  }));
  return html`
    <div class="map">
      <${Column} class="sources" label="This agent reads from" flows=${sources} none="No one" />
      <${Wires} count=${sources.length} inward />
      <div class="hub" title=${me}><bdi>${status.data.name ?? "This agent"}</bdi></div>
      <${Wires} count=${readers.length} />
      <${Column} class="readers" label="This agent is read by" flows=${readers} none="No one" />
    </div>`;
}
