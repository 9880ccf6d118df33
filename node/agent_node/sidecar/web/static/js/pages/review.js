// The Review page: proposed memories and conflicts, each beside what it would replace.

import { call } from "../api.js";
import { cell, useCell } from "../cell.js";
import { percent, words } from "../format.js";
import { erasuresAsked, useKnown } from "../known.js";
import { attempt } from "../parts/actions.js";
import { Badge, Empty, Facts, Heading, Loaded, Time } from "../parts/basics.js";
import { useKeys } from "../parts/keys.js";
import { Wallet } from "../parts/wallet.js";
import { useLive } from "../query.js";
import { link } from "../route.js";
import { judge, keep } from "../verdicts.js";
import { html, useLayoutEffect, useRef } from "../view.js";
import { Requests } from "./requests.js";

const proposal = (memory) => ({
  id: `proposed ${memory.id}`,
  memories: [memory],
  choices: { a: () => judge(memory, "approve"), r: () => judge(memory, "quarantine") },
});

function conflict({ memories }) {
  const choices = Object.fromEntries(memories.map((memory, place) => [place + 1, () => keep(memory, memories)]));
  return { id: memories.map((memory) => memory.id).join(), isConflict: true, memories, choices };
}

// What is chosen is an item, not a place, so that a new arrival never slides under a key that is being pressed.
const selection = cell({ place: 0 });
const underWay = new Set();

/** Has Review open at the conflict that a memory is a side of. */
export const chooseConflictOf = (id) => selection.set({ side: id, place: 0 });

const Side = ({ title, memory, children }) => html`
  <section class="card compared" aria-label=${title}>
    <header><h2>${title}</h2><a href=${link(`memories/${memory.id}`)}>Details</a></header>
    <div class="stack tight">
      ${memory.text && html`<p class="words lead">${memory.text}</p>`}
      ${memory.value !== null && html`<pre>${JSON.stringify(memory.value, null, 2)}</pre>`}
    </div>
    <${Facts} rows=${[
      ["Author", html`<${Wallet} address=${memory.author} />`],
      ["Source", memory.source],
      ["Scope", memory.scope],
      ["Key", memory.key],
      ["Type", memory.type],
      ["Confidence", percent(memory.confidence)],
      ["Time", html`<${Time} at=${memory.at} />`],
    ]} />
    ${children && html`<footer class="row">${children}</footer>`}
  </section>`;

/** The current version of a proposal's key, or else what recall finds closest to it. */
async function counterpart(memory) {
  const { key, scope } = memory;
  const absent = (error) => (error.code === "not_found" ? null : Promise.reject(error));
  const current = key && (await call("get", { key, scope }).catch(absent));
  if (current) return { title: "Current version", memory: current };
  const { memories } = await call("recall", { query: words(memory).slice(0, 500), scope, limit: 1 });
  return { title: "Closest known memory", memory: memories[0] };
}

const Counterpart = ({ memory }) => html`
  <${Loaded} query=${useLive(() => counterpart(memory), memory.id)}>${(found) =>
    found.memory
      ? html`<${Side} ...${found} />`
      : html`<div class="card"><${Empty} icon="plus" title="This would be new" about="Its scope holds nothing like it." /></div>`}
  <//>`;

function Comparison({ item, decide }) {
  const Choice = ({ by, label, ...rest }) => html`
    <button type="button" aria-keyshortcuts=${by} onClick=${() => decide(by)} ...${rest}>
      ${label}${String(by).length === 1 && html`<kbd aria-hidden="true">${by}</kbd>`}
    </button>`;
  const [first] = item.memories;
  return html`
    <div class="comparison">
      ${
        item.isConflict
          ? item.memories.map(
              (memory, place) => html`
          <${Side} title="Side ${place + 1}" memory=${memory}>${Choice({ by: place + 1, label: "Keep this one" })}<//>`,
            )
          : html`
          <${Side} title="Proposed" memory=${first}>
            ${Choice({ by: "a", label: "Approve", class: "primary" })}${Choice({ by: "r", label: "Reject", class: "danger" })}
          <//>
          <${Counterpart} key=${first.id} memory=${first} />`
      }
    </div>`;
}

function Queue({ pending }) {
  const items = [...pending.proposed.map(proposal), ...pending.conflicts.map(conflict)];
  const chosen = useCell(selection);
  const list = useRef();
  const found = items.findIndex(({ id, memories }) => id === chosen.id || memories.some((each) => each.id === chosen.side));
  const place = found < 0 ? Math.min(chosen.place, items.length - 1) : found;
  const item = items[place];
  const choose = (next) => items[next] && selection.set({ id: items[next].id, place: next });

  useLayoutEffect(() => {
    choose(place);
    const row = list.current.children[place];
    list.current.scrollTop = row.offsetTop - list.current.clientHeight / 2 + row.clientHeight / 2;
  }, [item.id, place]);

  // After a long item, the next would otherwise open at its end.
  useLayoutEffect(() => {
    if (document.querySelector(".comparison").getBoundingClientRect().top < 0) scrollTo(0, 0);
  }, [item.id]);

  async function decide(key) {
    if (underWay.has(item.id)) return;
    underWay.add(item.id);
    await attempt(item.choices[key]);
    underWay.delete(item.id);
  }

  const verdicts = Object.keys(item.choices).map((key) => [key, (event) => event.repeat || decide(key)]);
  const step = (by) => () => choose(selection.get().place + by);
  useKeys({ j: step(1), k: step(-1), ...Object.fromEntries(verdicts) });

  return html`
    <${Comparison} item=${item} decide=${decide} />
    ${item.isConflict && html`<p class="muted small">The sides that disagree with the one you keep leave recall. A teammate's is replaced for the whole team.</p>`}
    <ul class="card flush queue" aria-label="Awaiting review" ref=${list}>
      ${items.map(
        ({ id, isConflict, memories: [memory] }, each) => html`
        <li key=${id}>
          <button type="button" aria-current=${each === place} onClick=${() => choose(each)}>
            <${Badge} tone=${isConflict ? "bad" : "warn"}>${isConflict ? "Conflict" : "Proposed"}<//>
            <bdi>${words(memory).slice(0, 200)}</bdi><bdi class="muted small">${memory.scope}</bdi>
          </button>
        </li>`,
      )}
    </ul>
    ${pending.more && html`<p class="muted">More are waiting, and will show as you decide these.</p>`}`;
}

export const ReviewPage = () => html`
  <${Heading} title="Review" about="A proposed memory stays out of recall until you approve it.">
    <span class="muted small hint"><kbd>j</kbd> next <kbd>k</kbd> previous</span>
  <//>
  <${Loaded} query=${useKnown().pending}>${(pending) =>
    pending.proposed.length + pending.conflicts.length + erasuresAsked(pending)
      ? html`
      ${pending.proposed.length + pending.conflicts.length > 0 && html`<${Queue} pending=${pending} />`}
      <${Requests} pending=${pending} />`
      : html`
      <div class="card">
        <${Empty} icon="check-check" title="Nothing awaits review"
          about="Instructions from a model, tool or web page wait here, and so do conflicts. To check all that a peer writes, follow it with review.">
          <a class="button" href=${link("memories", { status: "quarantined" })}>See what was rejected</a>
        <//>
      </div>`}
  <//>`;
