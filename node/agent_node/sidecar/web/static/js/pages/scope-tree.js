// The tree of scopes. A level is fetched when it is opened.

import { lastSegment, number, unescaped } from "../format.js";
import { Icon, Loaded } from "../parts/basics.js";
import { Matches } from "../parts/scope-finder.js";
import { useTyped } from "../parts/search.js";
import { useQuery } from "../query.js";
import { adjust } from "../route.js";
import { html, useEffect, useState } from "../view.js";

const NONE = html`<span class="muted small">None yet</span>`;

export const PUBLIC = "/.public"; // It lies beside the root, not below it.

const LEVEL = 200;

const opened = new Set(); // So that going back finds the tree as it was left.

/** A level that one page can't hold comes in the order of digests, so part of it would look sorted and have gaps. */
function Level({ parent, chosen }) {
  const query = useQuery("scopes", { scope: parent, depth: 1, limit: LEVEL });
  return html`
    <${Loaded} query=${query}>${({ scopes, next }) => {
      const top = scopes.find((each) => each.scope === parent);
      const below = scopes.filter((each) => each !== top);
      return html`
        <ul>
          ${parent === "/" && html`<li>${top ? html`<${Choice} scope="/" label="All scopes" total=${top.total} chosen=${chosen} />` : NONE}</li>`}
          ${
            next
              ? html`<li><${Finder} parent=${parent} among=${top.children} chosen=${chosen} /></li>`
              : below.map((size) => html`<${Branch} key=${size.scope} size=${size} chosen=${chosen} />`)
          }
        </ul>`;
    }}<//>`;
}

function Finder({ parent, among, chosen }) {
  const typed = useTyped(`in${parent}`);
  const label = `Find among ${number(among)}`;
  return html`
    <div class="stack tight">
      <input type="search" aria-label=${label} placeholder=${label} ...${typed} />
      ${
        typed.value.trim() &&
        html`
        <${Matches} parent=${parent} text=${typed.value} none="None has that in its name.">
          ${({ scope, name, memories }) => html`<${Choice} scope=${scope} label=${name} total=${memories} chosen=${chosen} />`}
        <//>`
      }
    </div>`;
}

const Choice = ({ scope, label, total, chosen }) => html`
  <button type="button" class="choice" title=${scope} aria-current=${scope === chosen} onClick=${() => adjust({ scope })}>
    <bdi>${label}</bdi><span class="muted small">${number(total)}</span>
  </button>`;

function Branch({ size: { scope, total, children }, chosen }) {
  const onPath = `${chosen}/`.startsWith(`${scope}/`);
  const [open, setOpen] = useState(onPath || opened.has(scope));
  useEffect(() => void (open ? opened.add(scope) : opened.delete(scope)), [open]);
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
        <${Choice} scope=${scope} label=${unescaped(lastSegment(scope))} total=${total} chosen=${chosen} />
      </div>
      ${open && children > 0 && html`<${children < LEVEL ? Level : Finder} parent=${scope} among=${children} chosen=${chosen} />`}
    </li>`;
}

function Public({ chosen }) {
  const [size] = useQuery("scopes", { scope: PUBLIC, depth: 0 }).data?.scopes ?? [];
  return size && html`<ul><${Branch} size=${size} chosen=${chosen} /></ul>`;
}

export function ScopeTree({ chosen, counts }) {
  const [wide] = useState(() => matchMedia("(min-width: 1001px)").matches);
  return html`
    <details class="card tree" open=${wide}>
      <summary>Scopes</summary>
      <nav aria-label="Scopes" class=${counts ? "" : "uncounted"}>
        <${Level} parent="/" chosen=${chosen} />
        <${Public} chosen=${chosen} />
      </nav>
    </details>`;
}
