// A wallet as the pages show it. A profile's name is only its own claim, so the address always stands beside it.

import { count, moment, short } from "../format.js";
import { useKnown } from "../known.js";
import { link } from "../route.js";
import { PALETTE } from "../theme.js";
import { html } from "../view.js";
import { Time } from "./basics.js";

export function colourOf({ me, addresses }, address) {
  if (address === me) return PALETTE[0];
  const place = addresses.indexOf(address);
  return place < 0 ? PALETTE.at(-1) : PALETTE[1 + (place % (PALETTE.length - 2))];
}

export function labelOf({ me, nameOf }, address) {
  if (address === me) return "This agent";
  return nameOf(address) ? `${nameOf(address).slice(0, 24)} (${short(address)})` : short(address);
}

export function Wallet({ address, plain }) {
  const known = useKnown();
  const mine = address === known.me;
  const name = mine ? "This agent" : known.nameOf(address);
  const linked = !mine && !plain;
  return html`
    <${linked ? "a" : "span"} class="wallet" title=${address} href=${linked ? link(`peers/${address}`) : undefined}>
      <span class="swatch" style=${{ background: colourOf(known, address) }} />
      ${name && html`<bdi>${name}</bdi>`}
      ${!mine && html`<code>${short(address)}</code>`}
    <//>`;
}

export const Witnessed = ({ event: { witnessed, witness } }) =>
  witnessed
    ? html`<span>Existed by ${moment(witnessed)}, says <${Wallet} address=${witness} /></span>`
    : html`<span>Unwitnessed</span>`;

/** Up to when this node holds all that a followed peer has shared. */
export const Freshness = ({ peer: { as_of, through } }) =>
  as_of
    ? html`<span>Current as of <${Time} at=${as_of} />, signed${through ? `, through ${through}` : ""}</span>`
    : html`<span>Never up to date yet</span>`;

function lacking({ lacks_erasures, lacks_memories }) {
  const erasures = lacks_erasures > 0 && count(lacks_erasures, "erasure");
  return [erasures, lacks_memories > 0 && count(lacks_memories, "memory", "memories")].filter(Boolean).join(" and ");
}

export function Health({ peer }) {
  const lacks = lacking(peer);
  const [tone, word] = peer.error
    ? ["bad", "Failing"]
    : peer.behind
      ? ["warn", `${peer.behind.toLocaleString()} behind`]
      : lacks
        ? ["warn", `${peer.away ? "Away, lacks" : "Lacks"} ${lacks}`]
        : peer.away
          ? ["", "Away"]
          : peer.last_contact
            ? ["good", "In sync"]
            : ["", peer.followed ? "Not reached yet" : "Reads only"];
  return html`<span class="state ${tone}" title=${peer.error}>${word}</span>`;
}
