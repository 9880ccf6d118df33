// The scopes one level below another whose names hold some text.

import { number } from "../format.js";
import { useQuery } from "../query.js";
import { html } from "../view.js";
import { Loaded } from "./basics.js";

/** The child draws a match, and `none` stands for no match at all. */
export const Matches = ({ parent, text, none, children: draw }) => html`
  <${Loaded} query=${useQuery("find-scope", { scope: parent, text })}>${({ scopes, total }) => html`
    <ul aria-label="Matches">
      ${scopes.map((match) => html`<li key=${match.scope}>${draw(match)}</li>`)}
      ${total > scopes.length && html`<li class="muted small rest">And ${number(total - scopes.length)} more. Type a part of the name.</li>`}
      ${!total && html`<li class="muted small rest">${none}</li>`}
    </ul>`}
  <//>`;
