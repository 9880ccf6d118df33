// An audit's signed history, newest first, with forks, revocations and erasures marked.

import { capital, count, moment, short } from "../format.js";
import { Badge, Card, Segments } from "../parts/basics.js";
import { Wallet } from "../parts/wallet.js";
import { link } from "../route.js";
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

function eventsOf({ latest, logs, signers }) {
  const key = (signer) => `Node key ${signer.node_key.slice(0, 12)}`;
  const events = [
    ...latest.map((event) => ({ ...event, ...(STATES[event.state] ?? (event.kind === "tombstone" && ERASURE)) })),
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
    ...signers.map((signer) => ({
      time: signer.bound,
      author: signer.address,
      kind: "binding",
      detail: `${key(signer)} is bound to the wallet.`,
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
  return events.sort((one, other) => new Date(other.time) - new Date(one.time));
}

function Event({ event, stored }) {
  const { id, time, author, kind, state, scope, detail, mark, tone = "", icon } = event;
  const isText = ["memory", "interaction"].includes(kind);
  const opens = stored && isText && state === "present";
  return html`
    <li class=${tone}>
      <div class="row">
        <strong>${capital(kind.replaceAll("_", " "))}</strong>
        ${mark && html`<${Badge} tone=${tone} icon=${icon}>${mark}<//>`}
        <time class="muted small" datetime=${time}>${moment(time)}</time>
      </div>
      ${detail && html`<${opens ? "a" : "p"} class="words clamped" href=${opens ? link(`memories/${id}`) : undefined}>${isText ? detail : capital(shortened(detail))}<//>`}
      <div class="about"><${Wallet} address=${author} />${scope && html`<bdi>${scope.startsWith("/.with/") ? shortened(scope) : scope}</bdi>`}${id && html`<code>${id.slice(0, 12)}</code>`}</div>
    </li>`;
}

export function Timeline({ report, stored }) {
  const [filter, setFilter] = useState("all");
  const [shown, setShown] = useState(STEP);
  const events = eventsOf(report).filter((event) => filter === "all" || event.mark);
  const choice = html`<${Segments} label="Show" options=${{ all: "Everything", marked: "Marked only" }} value=${filter} onChange=${setFilter} />`;
  return html`
    <${Card} title="Signed history" aside=${choice}>
      <div class="stack">
        <ol class="timeline">${events.slice(0, shown).map((event) => html`<${Event} event=${event} stored=${stored} />`)}</ol>
        ${!events.length && html`<p class="muted">${filter === "all" ? "Nothing is signed yet. Each memory, grant and erasure will show here." : "No fork, revocation or erasure."}</p>`}
        ${events.length > shown && html`<div class="more"><button type="button" onClick=${() => setShown(shown + 4 * STEP)}>Show more</button></div>`}
        <p class="muted small">
          Times are each author's claim.
          ${report.records > report.latest.length && ` This lists the latest ${count(report.latest.length, "record")}. The verdict covers all.`}
        </p>
      </div>
    <//>`;
}
