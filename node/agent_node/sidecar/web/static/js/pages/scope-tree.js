// The tree of scopes. A level is fetched when it is opened.

import { number } from "../format.js";
import { Icon } from "../parts/basics.js";
import { Paged } from "../parts/paged.js";
import { adjust } from "../route.js";
import { html, useEffect, useState } from "../view.js";

const NONE = html`<span class="muted small">None yet</span>`;

const Level = ({ parent, chosen }) => html`
  <ul>
    <${Paged} aside name="scopes" given=${{ scope: parent, depth: 1, limit: 200 }} empty=${parent === "/" && NONE}
      items=${(page) => page.scopes.filter((each) => each.scope !== parent || parent === "/")}>
      ${(size) =>
        size.scope === "/"
          ? html`<li><${Choice} scope="/" label="All scopes" total=${size.total} chosen=${chosen} /></li>`
          : html`<${Branch} key=${size.scope} size=${size} chosen=${chosen} />`}
    <//>
  </ul>`;

const Choice = ({ scope, label, total, chosen }) => html`
  <button type="button" class="choice" title=${scope} aria-current=${scope === chosen} onClick=${() => adjust({ scope })}>
    <bdi>${label}</bdi><span class="muted small">${number(total)}</span>
  </button>`;

function Branch({ size: { scope, total, children }, chosen }) {
  const onPath = `${chosen}/`.startsWith(`${scope}/`);
  const [open, setOpen] = useState(onPath);
  useEffect(() => void (onPath && setOpen(true)), [chosen]);
  return html`
    <li>
      <div class="branch">
        ${
          children > 0 &&
          html`
          <button type="button" class="quiet" aria-expanded=${open} aria-label="Scopes below ${scope}" onClick=${() => setOpen(!open)}>
            <${Icon} name="chevron-right" />
          </button>`
        }
        <${Choice} scope=${scope} label=${scope.split("/").at(-1)} total=${total} chosen=${chosen} />
      </div>
      ${open && children > 0 && html`<${Level} parent=${scope} chosen=${chosen} />`}
    </li>`;
}

export function ScopeTree({ chosen }) {
  const [wide] = useState(() => matchMedia("(min-width: 1001px)").matches);
  return html`
    <details class="card tree" open=${wide}>
      <summary>Scopes</summary>
      <nav aria-label="Scopes">
        <${Level} parent="/" chosen=${chosen} />
      </nav>
    </details>`;
}
