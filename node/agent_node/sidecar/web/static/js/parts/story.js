// A run, step by step, in the words that `audit` prints. All of a step's text is shown, since that is the proof.

import { capital, moment } from "../format.js";
import { link } from "../route.js";
import { html } from "../view.js";
import { Badge, Card, Facts } from "./basics.js";

const HAS_TEXT = ["present", "quoted"];

const Step = ({ step: { role, id, at, action, text, note, facts, record, receipt }, linked }) => html`
  <li class=${role === "given" ? "" : "info"}>
    <div class="row">
      <strong>${action}</strong>
      ${!HAS_TEXT.includes(record?.state) && html`<${Badge} tone="warn">${capital(record?.state ?? "not here")}<//>`}
      ${receipt && html`<${Badge} tone="good" icon="check-check">Receipted<//>`}
      <time class="muted small" datetime=${at}>${moment(at)}</time>
    </div>
    <div class="stack tight">
      ${text && html`<${linked ? "a" : "p"} class="words" dir="auto" href=${linked ? link(`memories/${id}`) : undefined}>${text}<//>`}
      ${note && html`<p class="muted small">${note}</p>`}
      <div class="small"><${Facts} rows=${facts} /></div>
    </div>
  </li>`;

/** With `linked`, each text leads to its memory in this store. */
export const Story = ({ decision, linked, children }) => html`
  <${Card} title="Steps">
    <div class="stack">
      ${children}
      <ol class="timeline">${decision.steps.map((step) => html`<${Step} step=${step} linked=${linked} />`)}</ol>
    </div>
  <//>`;
