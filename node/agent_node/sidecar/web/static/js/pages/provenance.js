// A memory's proof, and its confidence over time.

import { capital, count, day, number, percent, short } from "../format.js";
import { Icon, Time } from "../parts/basics.js";
import { Chart } from "../parts/chart.js";
import { Download } from "../parts/download.js";
import { PALETTE } from "../theme.js";
import { html } from "../view.js";

const LISTED = 8;
const CAUSES = new Map([
  ["approve", "Approved"],
  ["confirm", "Confirmed"],
  ["contradict", "Contradicted"],
  ["quarantine", "Quarantined"],
  ["conflict", "Found to conflict"],
]);
const OPTIONS = {
  plugins: { legend: { display: false } },
  interaction: { mode: "index", intersect: false },
  layout: { padding: 6 },
  scales: {
    x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24, align: "inner" } },
    y: {
      min: 0,
      max: 1,
      border: { display: false },
      ticks: { stepSize: 0.5, format: { style: "percent", minimumFractionDigits: 0, maximumFractionDigits: 0 } },
    },
  },
};

export function Confidence({ steps }) {
  const line = { borderColor: PALETTE[0], backgroundColor: PALETTE[0], borderWidth: 2, stepped: true, clip: false };
  const data = {
    labels: steps.map((step) => day(step.at)),
    datasets: [{ ...line, label: "Confidence", data: steps.map((step) => step.confidence) }],
  };
  return html`
    <div class="stack">
      ${steps.length > 1 && html`<${Chart} type="line" low data=${data} options=${OPTIONS} label="Confidence over time. The steps follow." />`}
      <ol class="lines">
        ${steps
          .slice(-LISTED)
          .reverse()
          .map(
            ({ at, confidence, cause }) => html`
          <li class="row apart">
            <span><strong>${percent(confidence)}</strong> ${CAUSES.get(cause) ?? capital(cause)}</span>
            <span class="muted small"><${Time} at=${at} /></span>
          </li>`,
          )}
      </ol>
    </div>`;
}

const Step = ({ children }) => html`<li class="good"><${Icon} name="check" /><div>${children}</div></li>`;

export const Proof = ({ proof }) => html`
  <div class="stack">
    <ol class="checks">
      <${Step}>It is record ${number(proof.index + 1)} of ${number(proof.size)} under its log's checkpoint.<//>
      <${Step}>Node key <code title=${proof.node_key}>${proof.node_key.slice(0, 12)}</code> signed that checkpoint.<//>
      <${Step}>The wallet <code title=${proof.author}>${short(proof.author)}</code> bound that key.<//>
    </ol>
    <details>
      <summary>What was signed</summary>
      <div class="stack tight">
        <h3>Binding</h3><pre>${proof.binding}</pre>
        <h3>Checkpoint</h3><pre>${proof.checkpoint}</pre>
        <h3>Path, ${count(proof.path.length, "hash", "hashes")}</h3>
        ${proof.path.length > 0 && html`<pre>${proof.path.join("\n")}</pre>`}
      </div>
    </details>
    <div><${Download} fileName=${`${proof.id.slice(0, 12)}.bundle`} given=${{ id: proof.id }}>Download proof<//></div>
  </div>`;
