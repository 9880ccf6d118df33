// The Audit page: verifies this store or a dropped bundle, and shows who signed what.

import { audit, call } from "../api.js";
import { bytes, count, moment, number } from "../format.js";
import { useKnown } from "../known.js";
import { Action } from "../parts/actions.js";
import { Badge, Card, Heading, Icon, Notice, Time } from "../parts/basics.js";
import { Download } from "../parts/download.js";
import { Story } from "../parts/story.js";
import { Wallet } from "../parts/wallet.js";
import { useVerification, verify } from "../verification.js";
import { html, useLayoutEffect, useState } from "../view.js";
import { Certificate, Erasures } from "./erasures.js";
import { BundleHistory, StoreHistory } from "./timeline.js";

const PROBLEMS = 20;
const BUNDLE_EVENTS = 1000;

function Problem({ code, message, tone }) {
  if (code !== "fork") return html`<${Notice} tone=${tone}><p class="words">${message}</p><//>`;
  const [what, ...notes] = message.split("\n");
  return html`
    <${Notice} tone=${tone}>
      <p class="words">
        ${what.replace(/:$/, ".")} Either a copy of its home was restored or run twice, or someone else has its node key. Both histories are kept. Unless a copy explains it, that wallet should revoke the key.
      </p>
      <details><summary>The two signed checkpoints</summary><pre>${notes.join("\n")}</pre></details>
    <//>`;
}

const Verdict = ({ report, subject, children }) => html`
  <section class="card stack" aria-label="Verdict">
    <div class="verdict ${!report.ok ? "bad" : report.warnings.length ? "warn" : "good"}" role="status">
      <${Icon} name=${report.ok ? "shield-check" : "shield-alert"} />
      <div>
        <h2><bdi>${subject}</bdi> ${report.ok ? `verifies${report.warnings.length ? `, with ${count(report.warnings.length, "warning")}` : ""}` : `has ${count(report.problems.length, "problem")}`}</h2>
        <p class="muted">${children}</p>
      </div>
      <dl>
        ${[
          ...(report.decision ? [["Steps", report.decision.steps.length]] : []),
          ["Records", report.records],
          ["Witnessed", report.records - report.unwitnessed],
          ["Erased", report.forgotten],
          ["Excluded", report.excluded],
          ["Withheld", report.withheld],
        ].map(([label, amount]) => html`<div><dt class="muted small">${label}</dt><dd>${number(amount)}</dd></div>`)}
      </dl>
    </div>
    ${report.problems.slice(0, PROBLEMS).map((problem) => html`<${Problem} ...${problem} tone="bad" />`)}
    ${report.warnings.slice(0, PROBLEMS).map((warning) => html`<${Problem} ...${warning} tone="warn" />`)}
  </section>`;

const Unchecked = ({ error, subject }) =>
  error
    ? html`<${Notice} tone="bad">${error.message}<//>`
    : html`
    <section class="card verdict" aria-label="Verdict" role="status">
      <${Icon} name="clock" />
      <div><h2>Verifying <bdi>${subject}</bdi>…</h2><p class="muted">Every record is read and hashed again.</p></div>
    </section>`;

const Signers = ({ signers }) => html`
  <${Card} title="Signers">
    <ul class="lines">
      ${signers.map(
        (signer) => html`
        <li>
          <div class="row apart">
            <${Wallet} address=${signer.address} />
            ${signer.revoked ? html`<${Badge} tone="warn">Revoked<//>` : html`<${Badge} tone="good">Bound<//>`}
          </div>
          <div class="about">
            <span>Key <code title=${signer.node_key}>${signer.node_key.slice(0, 12)}</code></span>
            <span>${count(signer.records, "record")}</span>
            <span>Bound <${Time} at=${signer.bound} /></span>
          </div>
        </li>`,
      )}
    </ul>
  <//>`;

/** A file can be dropped anywhere on the page. */
function Drop({ onFile }) {
  const [over, setOver] = useState(false);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const on = (name, act) =>
      addEventListener(
        name,
        (event) => {
          event.preventDefault();
          setOver(name === "dragover");
          act?.(event);
        },
        { signal: listening.signal },
      );
    on("dragover");
    on("dragleave");
    on("drop", ({ dataTransfer: { files } }) => files.length && onFile(files[0]));
    return () => listening.abort();
  }, []);
  function onChange({ target }) {
    if (target.files.length) onFile(target.files[0]);
    target.value = "";
  }
  return html`
    <label class="drop ${over ? "over" : ""}">
      <${Icon} name="upload" /><strong>Check a bundle</strong>
      <span class="muted small">Drop one here, or choose a file. Nothing in it is kept.</span>
      <input class="unseen" type="file" onChange=${onChange} />
    </label>`;
}

function Contents({ report, marked }) {
  const { decision, erasure } = report;
  if (erasure) return html`<${Certificate} erasure=${erasure} />`;
  if (!decision) return html`<${BundleHistory} report=${report} marked=${marked} />`;
  return html`
    <${Story} decision=${decision}>
      <p class="words">The run <strong><bdi>${decision.run}</bdi></strong> of <${Wallet} address=${decision.agent} plain /></p>
    <//>`;
}

async function auditFile(file) {
  // The API takes an empty body, or {}, as a request to audit the store.
  if (file.size <= 4) throw new Error(`${file.name} is too short to be a bundle. Export it again.`);
  return audit(file, { limit: BUNDLE_EVENTS });
}

async function compact() {
  const { bytes_before, bytes_after } = await call("compact");
  return `Compacted from ${bytes(bytes_before)} to ${bytes(bytes_after)}.`;
}

export function AuditPage({ params }) {
  const {
    status: { data: status },
  } = useKnown();
  const store = useVerification({ fresh: true });
  const [bundle, setBundle] = useState(null);
  async function check(file) {
    const checking = { name: file.name };
    setBundle(checking);
    const answer = await auditFile(file).then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    setBundle((now) => (now === checking ? { ...checking, ...answer } : now));
  }
  const query = bundle ?? store;
  const report = query.data;
  const marked = params.show === "marked";
  const fileName = `${status.name ?? status.address}-${new Date().toISOString().slice(0, 10)}.bundle`;
  return html`
    <${Heading} title="Audit" about="Every record, checked back to a wallet's signature.">
      ${
        bundle
          ? html`<button type="button" onClick=${() => setBundle(null)}><${Icon} name="arrow-left" />Back to this store</button>`
          : html`<${Action} icon="refresh-cw" work=${verify}>Verify again<//>`
      }
      <${Download} class="primary" fileName=${fileName}>Download bundle<//>
    <//>
    ${!report && html`<${Unchecked} error=${query.error} subject=${bundle?.name ?? count(status.records, "record")} />`}
    ${report && html`
      <${Verdict} report=${report} subject=${bundle?.name ?? "This store"}>
        ${
          !bundle
            ? html`Checked <${Time} at=${store.at} />.${store.running && " Checking again…"}`
            : report.exporter
              ? html`Exported by <${Wallet} address=${report.exporter} /> on ${moment(report.exported)}.`
              : "A bundle that fails any check is refused whole."
        }
      <//>`}
    ${
      report && query.stale &&
      html`
      <${Notice} tone="warn">
        The store has changed since this check, so the verdict and its counts are out of date.${store.running ? "" : " Choose Verify again."}
      <//>`
    }
    <div class="columns wide-first reversed">
      <div>
        ${!bundle && html`<${StoreHistory} report=${report} marked=${marked} />`}
        ${bundle && report?.records > 0 && html`<${Contents} report=${report} marked=${marked} />`}
      </div>
      <div class="stack">
        <${Drop} onFile=${check} />
        ${
          !bundle &&
          status.erasure_pending &&
          html`
          <${Card} title="Erasure pending">
            <div class="stack tight">
              <p class="muted">Forgotten bytes may lie in the store's file. They go by themselves, within a minute unless the store is large.</p>
              <div><${Action} icon="eraser" work=${compact}>Compact now<//></div>
            </div>
          <//>`
        }
        ${!bundle && html`<${Erasures} />`}
        ${report?.signers.length > 0 && html`<${Signers} signers=${report.signers} />`}
      </div>
    </div>`;
}
