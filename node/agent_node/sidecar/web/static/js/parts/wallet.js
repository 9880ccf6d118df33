// A wallet as the pages show it. A profile's name is only its own claim, so the address always stands beside it.

import { short } from "../format.js";
import { useKnown } from "../known.js";
import { link } from "../route.js";
import { PALETTE } from "../theme.js";
import { html } from "../view.js";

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

export function Health({ peer }) {
  const [tone, word] = peer.error
    ? ["bad", "Failing"]
    : peer.behind
      ? ["warn", `${peer.behind.toLocaleString()} behind`]
      : peer.last_contact
        ? ["good", "In sync"]
        : ["", peer.followed ? "Not reached yet" : "Reads only"];
  return html`<span class="state ${tone}" title=${peer.error}>${word}</span>`;
}
