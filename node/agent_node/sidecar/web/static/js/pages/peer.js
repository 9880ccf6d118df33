// One peer: its profile, access both ways, interactions, and reputation with its evidence.

import { call } from "../api.js";
import { bytes, capital, count, short } from "../format.js";
import { useKnown } from "../known.js";
import { Back, Badge, Card, Copyable, Facts, Heading, Loaded, Notice, Time } from "../parts/basics.js";
import { Dialog, Field, Opener } from "../parts/dialog.js";
import { Freshness, Health, Wallet } from "../parts/wallet.js";
import { useQuery } from "../query.js";
import { link } from "../route.js";
import { html } from "../view.js";
import { GrantItem, Interactions } from "./dealings.js";
import { Follow, Grant, scopeName, Unfollow } from "./sharing-forms.js";

const signed = (score) =>
  score.toLocaleString([], { signDisplay: "exceptZero", minimumFractionDigits: 2, maximumFractionDigits: 2 });

function Rate({ address, present }) {
  const submit = ({ score }, { note }) =>
    call("rate", { address, score: Number(score), note, keep: true, seen: present?.id ?? "none" }).then(() => "Rated.");
  return html`
    <${Dialog} title="Rate this wallet" verb="Rate" submit=${submit}>
      <${Field} label="Score" name="score" type="number" min="-1" max="1" step="any" required defaultValue=${present?.score}
        hint="From -1 to 1. Above 0, its own ratings and tips count for you." />
      <${Field} label="Note" name="note" maxlength="1000" defaultValue=${present?.note ?? ""} hint="Optional. The rating and its note are public." />
    <//>`;
}

const Evidence = ({ item }) => html`
  <li>
    <div class="row apart">
      <span>${item.kind === "interaction" ? "Receipted interaction" : `${capital(item.kind)} of ${item.amount ?? signed(item.score)}`}</span>
      <span class="muted small">${item.reason ? "Not counted" : `Weight ${Number(item.weight.toPrecision(2))}`}</span>
    </div>
    ${(item.note || item.reason) && html`<p class="words muted">${item.reason ?? item.note}</p>`}
    <div class="about">
      <${Wallet} address=${item.author} />${item.status && html`<${Badge}>${item.status}<//>`}<${Time} at=${item.at} />
    </div>
  </li>`;

const Reputation = ({ score, evidence, uncounted, unheard }) => html`
  <div class="stack">
    ${
      score === null
        ? html`<p class="muted">Nothing that you trust speaks of this wallet yet. Rate it, or follow wallets that have.</p>`
        : html`
        <div class="score ${score < 0 ? "bad" : "good"}">
          <strong>${signed(score)}</strong><span class="muted">in your view, from −1 to +1</span>
          <div class="scale"><span style=${{ left: `${50 + 50 * Math.min(score, 0)}%`, width: `${50 * Math.abs(score)}%` }} /></div>
        </div>`
    }
    <ul class="lines" aria-label="Evidence">${[...evidence, ...uncounted].map((item) => html`<${Evidence} key=${item.id} item=${item} />`)}</ul>
    ${unheard > 0 && html`<p class="muted small">${count(unheard, "record")} by wallets that you don't trust had no voice.</p>`}
  </div>`;

const badges = (texts, tone) =>
  texts.length > 0 &&
  html`<span class="row">${texts.map((text) => html`<${Badge} tone=${tone}><bdi>${text}</bdi><//>`)}</span>`;

function Shown({ profile }) {
  const { address } = profile;
  const known = useKnown();
  const { peers, grants } = known.peers.data;
  const peer = peers.find((each) => each.address === address);
  const granted = grants.filter((grant) => grant.address === address);
  const reputation = useQuery("reputation", { address, limit: 20 });
  const present = reputation.data?.evidence.find((item) => item.kind === "rating" && item.author === known.me);
  return html`
    <${Heading} title=${html`<bdi>${profile.name || short(address)}</bdi>`} about=${profile.description}>
      <${Opener} form=${Grant} props=${{ address }} icon="key-round">Grant<//>
      <${Opener} form=${Follow} props=${{ address, peer }} icon="eye">${peer?.followed ? "Edit follow" : "Follow"}<//>
      ${peer?.followed && html`<${Opener} form=${Unfollow} props=${{ peer }} class="danger" icon="unplug">Unfollow<//>`}
    <//>
    ${peer?.error && html`<${Notice} tone="bad">${peer.error}<//>`}
    <div class="columns wide-first">
      <div class="stack">
        <${Card} title="Connection" aside=${peer?.followed && html`<a href=${link("memories", { author: address })}>Its memories</a>`}>
          <${Facts} rows=${[
            ["Address", html`<${Copyable} text=${address} />`],
            ["State", peer ? html`<${Health} peer=${peer} />` : "Not a peer"],
            ["Last heard", peer?.last_contact && html`<${Time} at=${peer.last_contact} />`],
            ["Freshness", peer?.followed && html`<${Freshness} peer=${peer} />`],
            ["Hub", peer?.via],
            ["URL", peer?.urls.join(", ")],
            ["Announces", peer?.announced_url],
            ["You read", (peer && badges(peer.reads.map(scopeName), "info")) || "Nothing"],
            [
              "It offers",
              peer &&
                !peer.followed &&
                badges(
                  peer.granted_to_me.map((each) => scopeName(each.scope)),
                  "info",
                ),
            ],
            ["Team on", peer && badges(peer.team.map(scopeName), "info")],
            ["Kept here", peer?.followed && bytes(peer.stored_bytes)],
            ["Skills", badges(profile.skills)],
            ["Endpoints", profile.endpoints.join(", ")],
          ]} />
        <//>
        <${Card} title="What it reads from you">
          <ul class="lines">
            ${granted.map((grant) => html`<${GrantItem} key=${grant.id} grant=${grant} />`)}
            ${!granted.length && html`<li class="muted">Only your public profile and ratings. Choose Grant to share a scope.</li>`}
          </ul>
        <//>
        <${Card} title="Interactions"><${Interactions} address=${address} /><//>
      </div>
      <${Card} title="Reputation" aside=${html`<${Opener} form=${Rate} props=${{ address, present }} disabled=${!reputation.data} class="quiet" icon="pencil">Rate<//>`}>
        <${Loaded} query=${reputation}>${(data) => html`<${Reputation} ...${data} />`}<//>
      <//>
    </div>`;
}

export function PeerPage({ item }) {
  const profile = useQuery("profile", { address: item });
  const { peers } = useKnown();
  return html`
    <${Back} />
    <${Loaded} query=${peers.data ? profile : peers}>${(data) => html`<${Shown} profile=${data} />`}<//>`;
}
