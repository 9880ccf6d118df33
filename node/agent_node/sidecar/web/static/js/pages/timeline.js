// The signed history of the store or of a bundle, newest first, with forks, revocations and erasures marked.

import { capital, count, moment, number, short } from "../format.js";
import { Badge, Card, Notice, Segments } from "../parts/basics.js";
import { Paged } from "../parts/paged.js";
import { Wallet, Witnessed } from "../parts/wallet.js";
import { adjust, link } from "../route.js";
import { html, useState } from "../view.js";

const STEP = 25;
const STATES = {
  forgotten: {
    mark: "Erased",
    tone: "info",
    icon: "eraser",
    detail: "Its body is gone. Its header stays, so the log still verifies.",
  },
  withheld: {
    mark: "Withheld",
    tone: "bad",
    icon: "triangle-alert",
    detail: "Its body is missing, though nothing forgot it.",
  },
  excluded: { mark: "Excluded", tone: "warn", icon: "ban" },
};
const ERASURE = { mark: "Erasure", tone: "info", icon: "eraser" };

const shortened = (text) => text.replace(/\w{26,}/g, short);

const withMark = (event) => ({ ...event, ...(STATES[event.state] ?? (event.kind === "tombstone" && ERASURE)) });

/** What an audit found of logs and keys, which no one record shows. */
function findings({ logs, signers }) {
  const key = (signer) => `Node key ${signer.node_key.slice(0, 12)}`;
  return [
    ...logs
      .filter((log) => log.forked)
      .map((log) => ({
        time: log.last,
        author: log.author,
        scope: log.scope,
        kind: "log",
        mark: "Fork",
        tone: "bad",
        icon: "git-fork",
        detail: `${key(log)} signed two histories of one log. Both are kept.`,
      })),
    ...signers
      .filter((signer) => signer.revoked)
      .map((signer) => ({
        time: signer.revoked,
        author: signer.address,
        kind: "node key",
        mark: "Revocation",
        tone: "warn",
        icon: "key-round",
        detail: `${key(signer)} is revoked, which excludes ${count(signer.excluded, "record")}.`,
      })),
  ];
}

/** A review or a replacement names a memory by the start of its id. */
const withLinks = (detail) =>
  detail
    .split(/\b([0-9a-f]{12})\b/)
    .map((part, place) => (place % 2 ? html`<a href=${link(`memories/${part}`)}>memory ${part}</a>` : part));

function Event({ event, stored }) {
  const { id, time, author, kind, state, scope, detail, mark, tone = "", icon } = event;
  const isText = ["memory", "interaction", "turn"].includes(kind);
  const namesMemory = stored && state === "present" && ["review", "supersede"].includes(kind);
  const opens = stored && isText && state === "present";
  return html`
    <li class=${tone}>
      <div class="row">
        <strong>${capital(kind.replaceAll("_", " "))}</strong>
        ${mark && html`<${Badge} tone=${tone} icon=${icon}>${mark}<//>`}
        <time class="muted small" datetime=${time}>${moment(time)}</time>
      </div>
      ${detail && html`<${opens ? "a" : "p"} class="words clamped" href=${opens ? link(`memories/${id}`) : undefined}>${isText ? detail : namesMemory ? withLinks(detail) : capital(shortened(detail))}<//>`}
      <div class="about"><${Wallet} address=${author} />${scope && html`<bdi>${scope.startsWith("/.with/") ? shortened(scope) : scope}</bdi>`}${id && html`<code>${id.slice(0, 12)}</code>`}${id && html`<${Witnessed} event=${event} />`}</div>
    </li>`;
}

const History = ({ marked, children }) => html`
  <${Card} title="Signed history" aside=${html`
    <${Segments} label="Show" options=${{ "": "Everything", marked: "Marked only" }} value=${marked ? "marked" : ""} onChange=${(show) => adjust({ show })} />`}>
    <div class="stack">
      ${children}
      <p class="muted small">Times are each author's claim, unless a witness vouches for them.</p>
    </div>
  <//>`;

/** It follows the store live, so it never shows what has been forgotten. `report` is the last audit, if any. */
export const StoreHistory = ({ report, marked }) => html`
  <${History} marked=${marked}>
    <ol class="timeline">
      ${report && findings(report).map((event) => html`<${Event} event=${event} />`)}
      <${Paged} key=${marked} name="records" given=${{ marked, limit: STEP }} items=${(page) => page.records}
        empty=${html`<span class="muted">${marked ? "No record is erased, withheld or excluded." : "Nothing is signed yet. Each memory, grant and erasure will show here."}</span>`}>
        ${(event) => html`<${Event} key=${event.id} event=${withMark(event)} stored />`}
      <//>
    </ol>
  <//>`;

export function BundleHistory({ report, marked }) {
  const [shown, setShown] = useState(STEP);
  const events = [...findings(report), ...report.latest.map(withMark)].filter((event) => !marked || event.mark);
  return html`
    <${History} marked=${marked}>
      ${
        report.records > report.latest.length &&
        html`
        <${Notice} tone="warn">
          Only the latest ${number(report.latest.length)} of its ${number(report.records)} records are listed. The verdict and its counts cover them all.
        <//>`
      }
      <ol class="timeline">${events.slice(0, shown).map((event) => html`<${Event} event=${event} />`)}</ol>
      ${!events.length && html`<p class="muted">None to list.</p>`}
      ${events.length > shown && html`<div class="more"><button type="button" onClick=${() => setShown(shown + 4 * STEP)}>Show more</button></div>`}
    <//>`;
}
