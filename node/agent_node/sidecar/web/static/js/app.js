// The frame of the dashboard: its navigation, the page in view, and what to do when there is no login.

import { logOut } from "./api.js";
import { useCell } from "./cell.js";
import { short } from "./format.js";
import { Known, useKnownState, waiting } from "./known.js";
import { AuditPage } from "./pages/audit.js";
import { MemoriesPage } from "./pages/memories.js";
import { MemoryPage } from "./pages/memory.js";
import { OverviewPage } from "./pages/overview.js";
import { PeerPage } from "./pages/peer.js";
import { PeersPage } from "./pages/peers.js";
import { PromptPage } from "./pages/prompt.js";
import { ReviewPage } from "./pages/review.js";
import { RunPage, RunsPage } from "./pages/runs.js";
import { UserPage, UsersPage } from "./pages/users.js";
import { Toasts } from "./parts/actions.js";
import { Badge, Copy, Copyable, Empty, Icon, Loaded, Notice } from "./parts/basics.js";
import { closeDialog, Dialogs } from "./parts/dialog.js";
import { link, route } from "./route.js";
import { restoreScroll } from "./scrolling.js";
import { connection, token } from "./session.js";
import { switchTheme, theme } from "./theme.js";
import { html, useLayoutEffect, useRef } from "./view.js";

const PAGES = [
  { path: "", title: "Overview", icon: "layout-dashboard", list: OverviewPage },
  { path: "memories", title: "Memories", icon: "library", list: MemoriesPage, one: MemoryPage },
  { path: "users", title: "Users", icon: "message-square", list: UsersPage, one: UserPage },
  { path: "prompt", title: "Prompt", icon: "search", list: PromptPage },
  { path: "runs", title: "Runs", icon: "file-check", list: RunsPage, one: RunPage },
  { path: "review", title: "Review", icon: "inbox", list: ReviewPage },
  { path: "peers", title: "Peers", icon: "users", list: PeersPage, one: PeerPage },
  { path: "audit", title: "Audit", icon: "shield-check", list: AuditPage },
];
const STATES = { live: ["good", "Live"], stopped: ["bad", "No answer"] };
const LOCKED = {
  absent: ["Log in from your terminal", "The dashboard opens with a link that only this machine's owner can make."],
  used: ["This login link has been used or has expired", "A link works once, within 10 minutes."],
  unanswered: ["The sidecar did not answer", "It may have stopped before you were logged in."],
  expired: ["Your login has expired", "A login lasts 12 hours, and ends when the sidecar stops."],
  ended: ["You have logged out", "Every login to this agent has ended. The sidecar goes on running."],
  unconfirmed: [
    "Only this browser is logged out",
    "The sidecar did not answer. If it is still running, logins in other browsers may go on working.",
  ],
};

const Locked = ({ state }) => html`
  <main class="alone">
    <div class="card">
      <${Empty} icon="key-round" title=${LOCKED[state][0]} about="${LOCKED[state][1]} For a new link, run:">
        <${Copyable} text="agent-node ui" />
        ${token() && html`<button onClick=${() => location.reload()}>Go on with my earlier login</button>`}
      <//>
    </div>
  </main>`;

function Side({ current, status, pending, state }) {
  const other = useCell(theme) === "dark" ? "light" : "dark";
  const [tone, word] = STATES[state];
  const queue = pending && waiting(pending);
  return html`
    <aside class="side"><div class="side-content">
      <div class="brand">
        <img src="/ui/static/logo.svg" alt="" width="32" height="32" />
        <div>
          <strong>${status?.name ?? "agent-node"}</strong>
          ${
            status &&
            html`
            <code class="muted" title=${status.address}>${short(status.address)}</code>
            <${Copy} text=${status.address} label="Copy this agent's address" />`
          }
        </div>
      </div>
      <nav class="pages" aria-label="Pages">
        ${PAGES.map(
          (page) => html`
          <a href=${link(page.path)} aria-current=${page === current ? "page" : undefined}>
            <${Icon} name=${page.icon} />${page.title}
            ${page.path === "review" && queue && queue !== "0" && html`<${Badge} tone="warn">${queue}<//>`}
          </a>`,
        )}
      </nav>
      <footer>
        <span class="state ${tone}">${word}</span>
        <button class="quiet" aria-label="Use the ${other} theme" title="Use the ${other} theme" onClick=${switchTheme}>
          <${Icon} name=${other === "dark" ? "moon" : "sun"} />
        </button>
        <button class="quiet" aria-label="Log out" title="Log out" onClick=${logOut}><${Icon} name="log-out" /></button>
      </footer>
    </div></aside>`;
}

function Shell({ state }) {
  const { page, item, params } = useCell(route);
  const current = PAGES.find((each) => each.path === page) ?? PAGES[0];
  const known = useKnownState();
  const main = useRef();
  const focus = () => main.current.focus({ preventScroll: true });

  useLayoutEffect(() => {
    document.title = `${current.title} · agent-node`;
    closeDialog();
    if (document.activeElement !== document.body || item) focus();
    return restoreScroll();
  }, [current, item]);

  return html`
    <${Known.Provider} value=${known}>
      <button class="skip" onClick=${focus}>Skip to the content</button>
      <div class="shell">
        <${Side} current=${current} status=${known.status.data} pending=${known.pending.data} state=${state} />
        <main ref=${main} tabindex="-1">
          ${
            state === "stopped" &&
            html`
            <${Notice} tone="bad">
              <strong>The sidecar has stopped, or does not answer.</strong> What you see may be out of date. Run <code>agent-node ui</code> to start it again.
            <//>`
          }
          <${Loaded} query=${known.status}>
            ${() => html`<${(item && current.one) || current.list} key=${item} item=${item} params=${params} />`}
          <//>
        </main>
      </div>
      <${Dialogs} />
      <${Toasts} />
    <//>`;
}

export function App() {
  const state = useCell(connection);
  return state in LOCKED ? html`<${Locked} state=${state} />` : html`<${Shell} state=${state} />`;
}
