// The dialogs that give, take and end access.

import { call, request } from "../api.js";
import { count, moment, short } from "../format.js";
import { Copyable, Notice } from "../parts/basics.js";
import { Check, Dialog, Field } from "../parts/dialog.js";
import { useQuery } from "../query.js";
import { html, useState } from "../view.js";

const post = async (path, given) => (await request(path, { method: "POST", body: JSON.stringify(given) })).json();

export const scopeName = (scope) => scope ?? "a scope with no memories";

const Address = ({ address }) => html`
  <${Field} label="Wallet address" name="address" defaultValue=${address} readonly=${Boolean(address)} required placeholder="Ethereum, Solana or Bitcoin" />`;

function Scope({ hint }) {
  const scopes = useQuery("scopes", { depth: 2, limit: 200 }).data?.scopes ?? [];
  return html`
    <${Field} label="Scope" name="scope" list="scopes" required placeholder="/sales" hint=${hint} />
    <datalist id="scopes">${scopes.map(({ scope }) => html`<option value=${scope} />`)}</datalist>`;
}

export function Grant({ address }) {
  async function submit(fields) {
    const granted = await call("grant", { ...fields, relay: "relay" in fields });
    return `${short(granted.address)} can now read ${granted.scope}.`;
  }
  return html`
    <${Dialog} title="Grant access" verb="Grant" submit=${submit}>
      <${Address} address=${address} />
      <${Scope} hint="It can read this scope and all below it. If it has a grant of this scope already, this one replaces it, with the end date and relay that you choose here." />
      <${Field} label="Until" name="until" placeholder="30d" hint="Optional: a duration, or a date such as 2030-01-31." />
      <${Check} name="relay" label="Let it relay" hint="It passes these logs on to your other readers, and sees all your grants." />
    <//>`;
}

const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

/** Only the URL and what the owner edits are sent, so every other choice stays as it is. */
export function Follow({ address, peer }) {
  const seen = address && (peer?.follow_version ?? "none");
  const narrowed = (peer?.scopes ?? []).filter((scope) => scope !== "/");
  async function submit({ address, url }, { scope, review, public: open }) {
    const scopes = scope === undefined ? undefined : lines(scope.trim() || "/");
    const given = { address, url: url?.trim().split(/\s+/), scope: scopes, review, public: open, keep: true, seen };
    const followed = await call("follow", given);
    const said = `Following ${short(followed.address)}${followed.review ? ", with review" : ""}.`;
    if (!(followed.found_url && followed.notice)) return said;
    return { tone: "warn", text: `${said} It says that it is at ${followed.found_url}, which is not dialled until you give it as the peer URL.` };
  }
  return html`
    <${Dialog} title=${peer?.followed ? "Edit follow" : "Follow a wallet"} verb=${peer?.followed ? "Save" : "Follow"} submit=${submit}>
      <${Address} address=${address} />
      <${Field} label="Peer URL" name="url" defaultValue=${peer?.urls.join(" ") || peer?.announced_url} placeholder="http://10.0.0.7:7702"
        hint="Its sidecar prints this when it starts. An agent of this home needs none. Leaving it empty keeps a URL that you gave before." />
      <${Field} as="textarea" rows="2" label="Only these scopes" name="scope" defaultValue=${narrowed.filter(Boolean).join("\n")}
        hint="Optional, one a line. Your copy of every other scope is dropped. With none, you keep all that it grants you." />
      ${narrowed.includes(null) && html`<${Notice} tone="warn">You also follow a scope that has no memories. If you edit this list, type its name to keep it.<//>`}
      <${Check} name="review" defaultChecked=${peer?.review} label="Review its memories" hint="They stay out of recall until you approve them." />
      <${Check} name="public" defaultChecked=${peer?.public} label="Follow publicly" hint="Anyone can see that you follow it." />
      ${!address && html`<p class="muted">If you follow this wallet already, what you leave empty or unticked stays as it is.</p>`}
    <//>`;
}

export function Invite() {
  const [invited, setInvited] = useState();
  if (invited) {
    return html`
      <${Dialog} title="Pass this on privately">
        <${Copyable} text="agent-node join ${invited.code}" />
        <p class="muted">The first to run it before ${moment(invited.expires)} can read <bdi>${invited.scope}</bdi>.</p>
        ${
          invited.only_here
            ? html`
            <${Notice} tone="warn">
              This code works only on this machine. For another, the sidecar must listen on the network, and you must fill in “This node's URL”.
            <//>`
            : html`<p class="muted">They must be able to reach this node at ${invited.url}.</p>`
        }
      <//>`;
  }
  return html`
    <${Dialog} title="Invite a reader" verb="Make a code" submit=${(fields) => post("/ui/invite", fields).then(setInvited)}>
      <${Scope} hint="Whoever uses the code can read this scope and all below it." />
      <${Field} label="The code works for" name="ttl" defaultValue="1d" />
      <${Field} label="This node's URL" name="url" placeholder="http://10.0.0.7:7702"
        hint="Where another machine reaches this one. Leave it empty if the sidecar has a public URL, or they are on this machine." />
    <//>`;
}

export function Join() {
  async function submit({ code = "", url }) {
    const joined = await post("/ui/join", { code, url });
    const said = `Following ${short(joined.address)}. ${count(joined.received, "record")} came.`;
    if (!joined.errors.length) return [said, joined.notice].filter(Boolean).join(" ");
    return { tone: "warn", text: `${said} The rest did not: ${joined.errors[0].message}` };
  }
  return html`
    <${Dialog} title="Join with a code" verb="Join" submit=${submit}>
      <${Field} as="textarea" rows="3" label="Invitation code" name="code" required
        hint="This uses the code up. The agent then follows the inviter, and stores what it shares, up to your quota for a peer." />
      <${Field} label="Inviter's URL" name="url" hint="Optional: where to reach it, if not where the code says." />
    <//>`;
}

export function EndAccess({ grant: { id, address, scope, team } }) {
  async function submit() {
    const { still_reads, notice } = await call("ungrant", { address, id });
    const text = still_reads ? "Ended, but it still reads this scope by a wider grant." : "Access ended.";
    return still_reads || notice ? { tone: "warn", text: `${text} ${notice ?? ""}` } : text;
  }
  return html`
    <${Dialog} title="End access?" verb="End access" danger submit=${submit}>
      <p>
        This ends the grant of <bdi>${scopeName(scope)}</bdi> to ${short(address)}. Its other grants stay. On the next sync, an honest node drops its copy of what they don't cover.
      </p>
      ${
        team &&
        html`
        <${Notice} tone="warn">
          It also ends your team on this scope. Your versions that theirs had replaced come back, and your copy of their memories there goes, unless you follow them too.
        <//>`
      }
    <//>`;
}

export const Unfollow = ({ peer: { address, follow_version: seen } }) => html`
  <${Dialog} title="Stop following?" verb="Unfollow" danger submit=${() => call("unfollow", { address, seen }).then(() => "No longer following.")}>
    <p>This drops your copy of the memories of ${short(address)}, and forgets its URL. Any team with it ends, so your versions that theirs had replaced come back.</p>
    <p>It can still read what you granted it, until you choose End access.</p>
  <//>`;
