// The Runs page: what a run was given and what it did, as its proof would show an outsider.

import { audit } from "../api.js";
import { number } from "../format.js";
import { Back, Empty, Heading, Loaded, Notice } from "../parts/basics.js";
import { Download } from "../parts/download.js";
import { Search } from "../parts/search.js";
import { Story } from "../parts/story.js";
import { useLive, useQuery } from "../query.js";
import { linkTo } from "../route.js";
import { html } from "../view.js";

const SHOWN = 100;

export const RunPage = ({ item: run }) => html`
  <${Back} />
  <${Heading} title=${html`<bdi>${run}</bdi>`} about="Its proof holds these steps and the records that vouch for them. Anyone can audit it.">
    <${Download} class="primary" fileName=${`${run}.bundle`} given=${{ run }}>Download proof<//>
  <//>
  <${Loaded} query=${useLive(() => audit(undefined, { run }), run)}>${({ ok, problems, warnings, decision }) => html`
    ${ok && !warnings.length && html`<${Notice} tone="good">It verifies: each step is checked back to a wallet's signature.<//>`}
    ${problems.map(({ message }) => html`<${Notice} tone="bad">${message}<//>`)}
    ${warnings.map(({ message }) => html`<${Notice} tone="warn">${message}<//>`)}
    ${decision && html`<${Story} decision=${decision} linked />`}`}
  <//>`;

function Runs({ runs, typed }) {
  const matches = runs.filter((run) => run.toLowerCase().includes(typed.toLowerCase())).reverse();
  if (!runs.length) {
    return html`<div class="card"><${Empty} icon="file-check" title="No runs yet" about="A read, a write or a message shows here when it is given the name of a run." /></div>`;
  }
  return html`
    <ul class="card lines" aria-label="Runs">
      ${matches.slice(0, SHOWN).map((run) => html`<li key=${run}><a class="words" href=${linkTo("runs", run)}>${run}</a></li>`)}
      ${matches.length > SHOWN && html`<li class="muted">And ${number(matches.length - SHOWN)} more. Type a part of the name.</li>`}
      ${!matches.length && html`<li class="muted">No recent run has that in its name. <a href=${linkTo("runs", typed)}>Look it up exactly</a></li>`}
    </ul>`;
}

export const RunsPage = ({ params: { q: typed = "" } }) => html`
  <${Heading} title="Runs" about="What each run was given and what it did. The latest come first." />
  <${Search} placeholder="Find a run by name" />
  <${Loaded} query=${useQuery("trace")}>${({ runs }) => html`<${Runs} runs=${runs} typed=${typed.trim()} />`}<//>`;
