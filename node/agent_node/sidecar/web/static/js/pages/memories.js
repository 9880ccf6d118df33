// The Memories page: browse by scope, search and filter. The address bar holds every choice.

import { capital } from "../format.js";
import { useKnown } from "../known.js";
import { Empty, Heading, Icon } from "../parts/basics.js";
import { Opener } from "../parts/dialog.js";
import { MemoryItem, STATUS_TONES, TYPES } from "../parts/memory.js";
import { Paged } from "../parts/paged.js";
import { Search } from "../parts/search.js";
import { labelOf } from "../parts/wallet.js";
import { adjust, go, link } from "../route.js";
import { html } from "../view.js";
import { Forget, Remember } from "./memory-forms.js";
import { Ranking } from "./ranking.js";
import { PUBLIC, ScopeTree } from "./scope-tree.js";

const Select = ({ name, params, any, options }) => html`
  <select aria-label=${capital(name)} value=${params[name] ?? ""} onChange=${(event) => adjust({ [name]: event.target.value })}>
    <option value="">${any}</option>
    ${options.map(([value, label]) => html`<option value=${value}>${label}</option>`)}
  </select>`;

const Day = ({ name, label, params }) => html`
  <label class="day"><span class="muted">${label}</span>
    <input type="date" value=${params[name] ?? ""} onChange=${(event) => adjust({ [name]: event.target.value })} />
  </label>`;

function Filters({ params }) {
  const known = useKnown();
  const named = (each) => [each, capital(each)];
  const statuses = [...Object.keys(STATUS_TONES).map(named), ["all", "Every version"]];
  const authors = [known.me, ...known.addresses].map((address) => [address, labelOf(known, address)]);
  return html`
    <div class="row filters">
      <${Select} name="type" params=${params} any="Any type" options=${TYPES.map(named)} />
      <${Select} name="author" params=${params} any="Anyone" options=${authors} />
      <${Select} name="status" params=${params} any=${params.q?.trim() ? "As recalled" : "Current"} options=${statuses} />
      <${Day} name="since" label="From" params=${params} />
      <${Day} name="until" label="To" params=${params} />
      ${
        params.session &&
        html`
        <button type="button" title="Clear the session" onClick=${() => adjust({ session: "" })}>
          <bdi>Session ${params.session.slice(0, 30)}</bdi><${Icon} name="x" />
        </button>`
      }
    </div>`;
}

/** A day on the owner's clock, as the instant that the API takes. */
const instant = (day, time) => day && (new Date(`${day}T${time}`).toJSON() ?? day);

export function MemoriesPage({ params }) {
  const { q = "", scope = "/", type, author, status, session, since, until } = params;
  const filters = {
    type,
    author,
    status,
    session,
    since: instant(since, "00:00"),
    until: instant(until, "23:59:59.999"),
  };
  const within = { scope: scope === "/" ? [scope, PUBLIC] : scope, ...filters };
  const given = q.trim()
    ? { ...within, query: q, turns: true, explain: true, limit: 20 }
    : { ...within, counted: !status, limit: 50 };
  const isNarrowed = Boolean(q) || Object.values(filters).some(Boolean);
  const empty =
    isNarrowed || scope !== "/"
      ? html`
      <${Empty} icon="search" title="Nothing matches" about="Try other words, a wider scope or another status.">
        <a class="button" href=${link("memories")}>Clear the search and filters</a>
      <//>`
      : html`<${Empty} icon="library" title="No memories yet" about="Choose New memory, or bring a file in with agent-node import." />`;
  return html`
    <${Heading} title="Memories" about=${scope === "/" ? "Browse by scope, or search as the agent does." : html`In <bdi>${scope}</bdi> and below.`}>
      ${scope !== "/" && html`<${Opener} form=${Forget} props=${{ selector: { scope }, after: () => go("memories") }} class="danger" icon="eraser">Forget scope<//>`}
      <${Opener} form=${Remember} props=${{ scope }} class="primary" icon="plus">New memory<//>
    <//>
    <div class="browser">
      <${ScopeTree} chosen=${scope} counts=${!isNarrowed} />
      <div class="stack tight">
        <${Search} placeholder="Ask what the agent would recall" />
        <${Filters} params=${params} />
        <ul class="card lines" aria-label="Memories">
          <${Paged} key=${JSON.stringify(given)} name=${given.query ? "recall" : "list"} given=${given}
            items=${(page) => page.memories} empty=${empty}>
            ${(memory) => html`
              <${MemoryItem} key=${memory.id} memory=${memory}>${memory.explain && html`<${Ranking} memory=${memory} />`}<//>`}
          <//>
        </ul>
      </div>
    </div>`;
}
