// The Runs page: what a run was given and what it did, as its proof would show an outsider.

import { audit, download } from "../api.js";
import { capital, cut, moment, number } from "../format.js";
import { Action } from "../parts/actions.js";
import { Back, Badge, Card, Empty, Heading, Loaded, Notice } from "../parts/basics.js";
import { Search } from "../parts/search.js";
import { Wallet, Witnessed } from "../parts/wallet.js";
import { useLive, useQuery } from "../query.js";
import { link, linkTo } from "../route.js";
import { html } from "../view.js";

const SHOWN = 100;
const ROLES = { given: "Was given", wrote: "Wrote", sent: "Sent", received: "Received" };

const Step = ({ step: { role, id, at, text, to, record, receipt } }) => html`
  <li class=${role === "given" ? "" : "info"}>
    <div class="row">
      <strong>${ROLES[role]}</strong>
      ${record?.state !== "present" && html`<${Badge} tone="warn">${capital(record?.state ?? "not here")}<//>`}
      ${receipt && html`<${Badge} tone="good" icon="check-check">Receipted<//>`}
      <time class="muted small" datetime=${at}>${moment(at)}</time>
    </div>
    ${text && html`<a class="words clamped" href=${link(`memories/${id}`)}>${cut(text, 600)}</a>`}
    <div class="about">
      ${record && html`<${Wallet} address=${record.author} />`}
      ${to && html`<span>to <${Wallet} address=${to} /></span>`}
      <code>${id.slice(0, 12)}</code>
      ${record && html`<${Witnessed} event=${record} />`}
    </div>
  </li>`;

export const RunPage = ({ item: run }) => html`
  <${Back} />
  <${Heading} title=${html`<bdi>${run}</bdi>`} about="Its proof holds these steps and the records that vouch for them. Anyone can audit it.">
    <${Action} class="primary" icon="download" work=${() => download(`${run}.bundle`, { run })}>Download proof<//>
  <//>
  <${Loaded} query=${useLive(() => audit(undefined, { run }), run)}>${({ ok, problems, decision }) => html`
    ${ok && html`<${Notice} tone="good">It verifies: each record is checked back to a wallet's signature.<//>`}
    ${problems.map(({ message }) => html`<${Notice} tone="bad">${message}<//>`)}
    <${Card} title="Steps"><ol class="timeline">${decision?.steps.map((step) => html`<${Step} step=${step} />`)}</ol><//>`}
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
