// One memory: what it says, who signed it, and what it came from and led to.

import { moment, percent } from "../format.js";
import { useKnown } from "../known.js";
import { Action } from "../parts/actions.js";
import { Back, Card, Copy, Empty, Facts, Heading, Loaded, Notice } from "../parts/basics.js";
import { Opener } from "../parts/dialog.js";
import { MemoriesById, MemoryItem, Status } from "../parts/memory.js";
import { Paged } from "../parts/paged.js";
import { Wallet } from "../parts/wallet.js";
import { useQuery } from "../query.js";
import { cameFrom, link, linkTo } from "../route.js";
import { judge } from "../verdicts.js";
import { html } from "../view.js";
import { Correct, Forget } from "./memory-forms.js";
import { Confidence, Proof } from "./provenance.js";
import { chooseConflictOf } from "./review.js";

const RUNS = 30;
const NOT_RECALLED = {
  proposed: "It is proposed, and stays out of recall until you approve it.",
  stale: "It is stale: what it is anchored to has changed. Approve it if it still holds.",
  quarantined: "It is quarantined, and stays out of recall unless you approve it.",
  superseded: "It has been replaced or contradicted, and stays out of recall.",
};

function Verdicts({ memory, status }) {
  const verdict = (action) => () => judge(memory, action);
  return html`
    ${status === "active" && html`<${Action} icon="check-check" work=${verdict("confirm")}>Confirm<//>`}
    ${
      ["proposed", "stale", "quarantined"].includes(status) &&
      html`
      <${Action} class="primary" icon="check" work=${verdict("approve")}>Approve<//>`
    }
    ${
      ["active", "proposed", "stale"].includes(status) &&
      html`
      <${Action} icon="ban" work=${verdict("quarantine")}>Quarantine<//>`
    }`;
}

const Json = ({ value }) => html`<pre>${JSON.stringify(value, null, 2)}</pre>`;

const Details = ({ memory }) => html`
  <${Facts} rows=${[
    ["Status", html`<${Status} status=${memory.status} />`],
    ["Author", html`<${Wallet} address=${memory.author} />`],
    ["Scope", html`<a href=${link("memories", { scope: memory.scope })}>${memory.scope}</a>`],
    ["Key", memory.key && html`<code>${memory.key}</code>`],
    ["Type", memory.type],
    ["Confidence", percent(memory.confidence)],
    ["Time", moment(memory.at)],
    ["Expires", memory.expires && moment(memory.expires)],
    ["Source", memory.source],
    ["Session", memory.session && html`<a href=${link("memories", { session: memory.session })}>${memory.session}</a>`],
    ["Decay", memory.decay],
    ["Anchor", memory.anchor],
    ["Id", html`<code>${memory.id.slice(0, 12)}</code> <${Copy} text=${memory.id} label="Copy the id" />`],
    ["Metadata", Object.keys(memory.metadata).length > 0 && html`<${Json} value=${memory.metadata} />`],
  ]} />`;

const Versions = ({ memory: { id, key, scope } }) => html`
  <ul class="lines">
    <${Paged} name="history" given=${{ key, scope, limit: 10 }} items=${(page) => page.memories}>
      ${(version) => html`
        <${MemoryItem} key=${version.id} memory=${version}>
          ${version.id === id && html`<span class="small muted">The version shown above</span>`}
        <//>`}
    <//>
  </ul>`;

function Influence({ id }) {
  const trace = useQuery("trace", { id });
  const derived = trace.data?.derived ?? [];
  return html`
    ${derived.length > 0 && html`<${Card} title="Derived from it"><${MemoriesById} ids=${derived} /><//>`}
    <${Card} title="Runs that used it">
      <${Loaded} query=${trace}>${({ runs }) =>
        runs.length
          ? html`
          <ul class="lines">
            ${runs.slice(0, RUNS).map((run) => html`<li key=${run}><a class="words" href=${linkTo("runs", run)}>${run}</a></li>`)}
            ${runs.length > RUNS && html`<li class="muted">And ${runs.length - RUNS} more: see <code>agent-node trace ${id.slice(0, 12)}</code>.</li>`}
          </ul>`
          : html`<p class="muted">None so far. A read is traced when it is given <code>--run</code>.</p>`}
      <//>
    <//>`;
}

function Shown({ memory }) {
  const { id, key, scope, conflicts } = memory;
  const status = memory.corrected_by ? "superseded" : memory.status; // A quarantine outlasts a correction.
  const provenance = useQuery("provenance", { id });
  const isRecordOfEvent = memory.type === "turn" || scope.startsWith("/.with/");
  const isCorrectable = memory.author === useKnown().me && status !== "superseded" && !isRecordOfEvent;
  const forgetting = { selector: { id }, versions: key && { key, scope }, after: () => location.assign(cameFrom().href) };
  return html`
    <${Heading} title="Memory">
      <${Verdicts} memory=${memory} status=${status} />
      ${isCorrectable && html`<${Opener} form=${Correct} props=${{ memory }} icon="pencil">Correct<//>`}
      <${Opener} form=${Forget} props=${forgetting} class="danger" icon="eraser">Forget<//>
    <//>
    ${status !== "active" && html`<${Notice} tone="warn">${NOT_RECALLED[status]}<//>`}
    <div class="columns wide-first">
      <div class="stack">
        <section class="card stack" aria-label="Text">
          ${memory.text && html`<p class="words lead">${memory.text}</p>`}
          ${memory.value !== null && html`<${Json} value=${memory.value} />`}
        </section>
        ${
          conflicts.length > 0 &&
          html`
          <${Card} title="In conflict with" aside=${html`<a href=${link("review")} onClick=${() => chooseConflictOf(id)}>Settle it</a>`}><${MemoriesById} ids=${conflicts} /><//>`
        }
        ${memory.corrected_by && html`<${Card} title="Corrected to"><${MemoriesById} ids=${[memory.corrected_by]} /><//>`}
        ${!memory.corrected_by && memory.replaced_by && html`<${Card} title="Replaced by"><${MemoriesById} ids=${[memory.replaced_by]} /><//>`}
        ${memory.corrects && html`<${Card} title="Corrected from"><${MemoriesById} ids=${[memory.corrects]} /><//>`}
        ${key && html`<${Card} title="Versions"><${Versions} memory=${memory} /><//>`}
        <${Card} title="Confidence over time">
          <${Loaded} query=${provenance}>${(data) => html`<${Confidence} steps=${data.confidence} />`}<//>
        <//>
        ${memory.derived_from.length > 0 && html`<${Card} title="Came from"><${MemoriesById} ids=${memory.derived_from} lessons=${[memory.text]} /><//>`}
        <${Influence} id=${id} />
      </div>
      <div class="stack">
        <${Card} title="Details"><${Details} memory=${memory} /><//>
        <${Card} title="Proof"><${Loaded} query=${provenance}>${(data) => html`<${Proof} proof=${data} />`}<//><//>
      </div>
    </div>`;
}

export function MemoryPage({ item }) {
  const query = useQuery("show", { id: item });
  return html`
    <${Back} />
    ${
      query.error?.code === "not_found"
        ? html`<div class="card"><${Empty} icon="eraser" title="This memory is not here" about="It has been forgotten or has expired, or its author no longer shares it." /></div>`
        : html`<${Loaded} query=${query}>${(memory) => html`<${Shown} memory=${memory} />`}<//>`
    }`;
}
