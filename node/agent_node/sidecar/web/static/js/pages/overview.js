// The Overview page: how much the agent knows, and what needs its owner.

import { bytes, count, number, ZONE } from "../format.js";
import { erasuresAsked, useKnown, waiting } from "../known.js";
import { Card, Copyable, Empty, Heading, Loaded, Time } from "../parts/basics.js";
import { useChartLibrary } from "../parts/chart.js";
import { Opener } from "../parts/dialog.js";
import { MemoryItem } from "../parts/memory.js";
import { Health, Wallet } from "../parts/wallet.js";
import { useQuery } from "../query.js";
import { link } from "../route.js";
import { useVerification } from "../verification.js";
import { html } from "../view.js";
import { Growth } from "./growth.js";
import { Remember } from "./memory-forms.js";

const SHOWN = 4;

const Tile = ({ label, value = "…", note, tone = "", href }) => html`
  <a class="card tile ${tone}" href=${href}>
    <span class="muted">${label}</span><strong>${value}</strong><span class="muted small">${note}</span>
  </a>`;

function AuditTile() {
  const { data, error, running, at, stale } = useVerification();
  const [value, tone, note] = error
    ? ["Not checked", "bad", error.message]
    : !data
      ? running
        ? ["Checking…"]
        : ["Not checked", "", "Open to verify every record"]
      : data.ok
        ? stale
          ? ["Changed", "", html`Last verified <${Time} at=${at} />`]
          : ["Verified", "good", html`${count(data.records, "record")}, <${Time} at=${at} />`]
        : ["Not ok", "bad", count(data.problems.length, "problem")];
  return html`<${Tile} label="Audit" href=${link("audit")} value=${value} tone=${tone} note=${note} />`;
}

const kindsWaiting = (pending) =>
  [
    pending.proposed.length && `${number(pending.proposed.length)} proposed`,
    pending.conflicts.length && count(pending.conflicts.length, "conflict"),
    erasuresAsked(pending) && `${number(erasuresAsked(pending))} to erase`,
    pending.more && "and more",
  ]
    .filter(Boolean)
    .join(", ") || "Nothing";

function Tiles({ stats }) {
  const {
    status: { data: status },
    pending: { data: pending },
  } = useKnown();
  const authors = stats && count(Object.keys(stats.authors).length, "author");
  const queue = pending && waiting(pending);
  return html`
    <div class="tiles">
      <${Tile} label="Memories" href=${link("memories")} value=${stats && number(stats.memories)}
        note=${status.unindexed ? `${number(status.unindexed)} not yet embedded` : stats && (stats.memories ? `By ${authors}` : "None yet")} />
      <${Tile} label="Awaiting review" href=${link("review")} value=${queue} tone=${queue && queue !== "0" ? "warn" : ""}
        note=${pending && kindsWaiting(pending)} />
      <${Tile} label="Store" href=${link("audit")} value=${bytes(status.store_bytes)}
        note=${status.erasure_pending ? "Erasure pending" : count(status.logs, "signed log")} />
      <${AuditTile} />
    </div>`;
}

function PeerHealth({ peers }) {
  if (!peers.length) {
    return html`
      <${Empty} icon="users" title="No peers yet" about="This agent's memory is private until you share a scope.">
        <a class="button" href=${link("peers")}>Connect a peer</a>
      <//>`;
  }
  const failingFirst = peers.toSorted((one, other) => Boolean(other.error) - Boolean(one.error));
  return html`
    <ul class="lines">
      ${failingFirst.slice(0, SHOWN + 1).map(
        (peer) => html`
        <li key=${peer.address}>
          <div class="row apart"><${Wallet} address=${peer.address} /><${Health} peer=${peer} /></div>
          <div class="about">
            ${peer.last_contact && html`<span>Last heard <${Time} at=${peer.last_contact} /></span>`}
            <span>${peer.followed ? `${bytes(peer.stored_bytes)} kept` : "Not followed"}</span>
          </div>
        </li>`,
      )}
    </ul>`;
}

function Queue({ pending }) {
  const memories = [...pending.conflicts.map((each) => each.memories[0]), ...pending.proposed].slice(0, SHOWN - 1);
  const asked = erasuresAsked(pending);
  return memories.length + asked
    ? html`
    <ul class="lines">
      ${asked > 0 && html`<li><a href=${link("review")}>${count(asked, "item")} that others asked you to erase</a></li>`}
      ${memories.map((memory) => html`<${MemoryItem} key=${memory.id} memory=${memory} />`)}
    </ul>`
    : html`<${Empty} icon="check-check" title="Nothing awaits review" about="Proposed memories and conflicts will show here." />`;
}

export function OverviewPage({ params }) {
  const { peers, pending } = useKnown();
  const stats = useQuery("stats", { zone: ZONE });
  useChartLibrary(); // Fetched while the node counts.
  return html`
    <${Heading} title="Overview" about="What this agent knows, and what needs you." />
    <${Tiles} stats=${stats.data} />
    <${Loaded} query=${stats}>${(data) =>
      data.memories
        ? html`<${Growth} stats=${data} by=${params.split === "authors" ? "authors" : "types"} />`
        : html`
        <div class="card">
          <${Empty} icon="library" title="No memories yet" about="Write the first one here or from a terminal. It shows at once.">
            <${Copyable} text=${'agent-node remember "Acme renews in March" --scope /sales'} />
            <${Opener} form=${Remember} class="primary" icon="plus">New memory<//>
          <//>
        </div>`}
    <//>
    <div class="columns wide-first level">
      <${Card} title="Awaiting review" aside=${html`<a href=${link("review")}>Open review</a>`}>
        <${Loaded} query=${pending}>${(data) => html`<${Queue} pending=${data} />`}<//>
      <//>
      <${Card} title="Peers" aside=${html`<a href=${link("peers")}>See all</a>`}>
        <${Loaded} query=${peers}>${(data) => html`<${PeerHealth} peers=${data.peers} />`}<//>
      <//>
    </div>`;
}
