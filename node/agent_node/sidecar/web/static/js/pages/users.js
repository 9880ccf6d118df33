// The Users page: one end user's conversations, each lesson beside the words that taught it, and their erasure.

import { count, cut, lastSegment, moment, unescaped } from "../format.js";
import { Back, Badge, Card, Heading } from "../parts/basics.js";
import { Download } from "../parts/download.js";
import { Opener } from "../parts/dialog.js";
import { Excerpt, MemoriesById, MemoryItem, Status } from "../parts/memory.js";
import { Paged } from "../parts/paged.js";
import { Matches } from "../parts/scope-finder.js";
import { Search } from "../parts/search.js";
import { adjust, link, linkTo } from "../route.js";
import { html } from "../view.js";
import { Erasures } from "./erasures.js";
import { Forget } from "./memory-forms.js";

const TURN_CHARACTERS = 2000;

const Lesson = ({ memory }) => html`
  <div class="lesson">
    <${Excerpt} memory=${memory} />
    <div class="about"><${Badge}>${memory.type}<//><${Status} status=${memory.status} /></div>
    ${memory.replaced_by && html`<div class="since"><span class="muted small">Replaced by</span><${MemoriesById} ids=${[memory.replaced_by]} /></div>`}
  </div>`;

const Turn = ({ turn, lessons }) => html`
  <li class="turn">
    <div>
      <div class="about">
        <strong>${turn.source === "model" ? "Model" : "User"}</strong>
        <time datetime=${turn.at}>${moment(turn.at)}</time>
        ${turn.session && html`<bdi>Session ${cut(turn.session, 24)}</bdi>`}
        ${turn.status !== "active" && html`<${Status} status=${turn.status} />`}
      </div>
      <${Excerpt} memory=${turn} lessons=${lessons.map((each) => each.text)} most=${TURN_CHARACTERS}
        class=${turn.source === "model" ? "" : "said"} />
    </div>
    <div class="stack tight">${lessons.map((memory) => html`<${Lesson} key=${memory.id} memory=${memory} />`)}</div>
  </li>`;

const Conversations = ({ scope }) => html`
  <ul class="lines">
    <${Paged} name="turns" given=${{ scope, lessons: true, limit: 50 }} items=${(page) => page.turns}
      empty=${html`<span class="muted">None is kept.</span>`}>
      ${(turn, { lessons }) => html`
        <${Turn} key=${turn.id} turn=${turn} lessons=${lessons.filter((each) => each.derived_from.includes(turn.id))} />`}
    <//>
  </ul>`;

export function UserPage({ item, params: { erasure } }) {
  const [scope, name] = [`/users/${item}`, unescaped(item)];
  const forgetting = { selector: { scope }, after: (done) => adjust({ erasure: done.erasure }) };
  return html`
    <${Back} />
    <${Heading} title=${html`<bdi>${name}</bdi>`} about=${html`All that is kept in <bdi>${scope}</bdi>.`}>
      <a class="button" href=${link("prompt", { scope })}>Try a prompt</a>
      <${Download} fileName=${`${name}.jsonl`} given=${{ scope, format: "jsonl", turns: true }}>Export with conversations<//>
      <${Opener} form=${Forget} props=${forgetting} class="danger" icon="eraser">Erase<//>
    <//>
    ${erasure && html`<${Erasures} id=${erasure} />`}
    <div class="columns wide-first">
      <${Card} title="Conversations" aside=${html`<span class="muted small">Newest first</span>`}><${Conversations} scope=${scope} /><//>
      <${Card} title="Memories">
        <ul class="lines">
          <${Paged} name="list" given=${{ scope, counted: true, limit: 20 }} items=${(page) => page.memories} empty=${html`<span class="muted">No memory.</span>`}>
            ${(memory) => html`<${MemoryItem} key=${memory.id} memory=${memory} within=${scope} />`}
          <//>
        </ul>
      <//>
    </div>`;
}

export const UsersPage = ({ params: { q: typed = "" } }) => html`
  <${Heading} title="Users" about="Each end user has a scope under /users. See what they said and taught, export it, or erase it." />
  <div class="columns wide-first">
    <div class="stack tight">
      <${Search} placeholder="Find a user by any part of their id" />
      <div class="card users">
        <${Matches} parent="/users" text=${typed} none=${typed.trim() ? "No user has that in their id." : "No user has a memory or a conversation here yet."}>
          ${({ scope, name, memories, turns }) => html`
            <a class="button choice" title=${scope} href=${linkTo("users", lastSegment(scope))}>
              <bdi>${name}</bdi><span class="muted small">${count(memories, "memory", "memories")}, ${count(turns, "turn")}</span>
            </a>`}
        <//>
      </div>
    </div>
    <${Erasures} />
  </div>`;
