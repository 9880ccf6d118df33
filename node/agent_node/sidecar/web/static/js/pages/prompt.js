// The Prompt page: the block that the agent would get for a question, why each line is in it, and what nearly was.

import { cut } from "../format.js";
import { Badge, Bar, Card, Copy, Heading, Loaded, Notice } from "../parts/basics.js";
import { Check, Field } from "../parts/dialog.js";
import { Search, useTyped } from "../parts/search.js";
import { useQuery } from "../query.js";
import { adjust, link } from "../route.js";
import { html } from "../view.js";

const REASONS = {
  relevant: ["good", "Bears on the question"],
  standing: ["info", "Stands whatever the question"],
  around: ["info", "Gives another line its sense"],
  conflict: ["bad", "Disagrees with another line"],
  repeat: ["", "Repeats a line"],
  no_room: ["warn", "No room in the budget"],
  irrelevant: ["", "Not relevant enough"],
};

/** The bar is half full at just enough, and has no upper bound. */
const Reason = ({ id, text, why, relevance }) => html`
  <li>
    <a class="words clamped" href=${link(`memories/${id}`)}>${cut(text, 600)}</a>
    <div class="about reason">
      <${Badge} tone=${REASONS[why][0]}>${REASONS[why][1]}<//>
      ${
        relevance !== null &&
        html`<${Bar} share=${Math.max(relevance, 0) / (Math.abs(relevance) + 1)} /><span>${relevance.toFixed(2)} × the relevance needed</span>`
      }
    </div>
  </li>`;

const Reasons = ({ title, reasons, none }) => html`
  <${Card} title=${title}>
    <ul class="lines">
      ${reasons.map((reason) => html`<${Reason} ...${reason} />`)}
      ${!reasons.length && html`<li class="muted">${none}</li>`}
    </ul>
  <//>`;

const Answer = ({ text, notice, reasons }) => html`
  ${notice && html`<${Notice} tone="warn">${notice}<//>`}
  <${Card} title="The block" aside=${text && html`<${Copy} text=${text} />`}>
    ${text ? html`<pre>${text}</pre>` : html`<p class="muted">It is empty: nothing is relevant enough, or nothing fits the budget.</p>`}
  <//>
  <div class="columns">
    <${Reasons} title="Why each line is in it" reasons=${reasons.filter((each) => each.shown)} none="It has no line." />
    <${Reasons} title="Nearly in it" reasons=${reasons.filter((each) => !each.shown)} none="Nothing else came close." />
  </div>`;

/** What is left empty is as the proxy asks it. */
function Asking({ q = "", scope, budget, standing, proxy }) {
  const own = scope || proxy?.scope || "/";
  const tokens = budget ? Number(budget) : (proxy?.budget ?? undefined);
  const scopes = own.startsWith("/users/") ? [own, ...(proxy?.shared ?? [])] : own;
  const given = { query: q.trim() || undefined, scope: scopes, budget: tokens, standing: standing !== "no" };
  return html`
    <${Search} placeholder="Type what a user might ask" />
    <div class="row asking">
      <${Field} label="Scope" placeholder=${own} ...${useTyped("scope")} />
      <${Field} label="Budget, in tokens" type="number" min="0" max="1000000" placeholder=${tokens ?? "Default"} ...${useTyped("budget")} />
      <${Check} label="Add standing preferences" checked=${given.standing} onChange=${() => adjust({ standing: given.standing ? "no" : "" })} />
    </div>
    <${Loaded} query=${useQuery("context", { ...given, explain: true })}>${(data) => html`<${Answer} ...${data} />`}<//>`;
}

export function PromptPage({ params }) {
  return html`
    <${Heading} title="Prompt" about="What the agent would be given for a question. With none, what it gets at the start of a run." />
    <${Loaded} query=${useQuery("status", {}, { still: true })}>${({ proxy }) => html`<${Asking} ...${params} proxy=${proxy} />`}<//>`;
}
