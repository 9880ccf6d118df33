// Runs what the owner asks for, and says how it went.

import { cell, useCell } from "../cell.js";
import { refreshNow } from "../live.js";
import { html, useState } from "../view.js";
import { Icon, Notice } from "./basics.js";

const toasts = cell([]);
let told = 0;
const dismiss = (toast) => toasts.set(toasts.get().filter((each) => each !== toast));

/** An outcome is a sentence, or `{ text, undo }` with the work that takes it back. */
export function tell(outcome, tone = "good") {
  const toast = { id: told++, tone, ...(outcome.text ? outcome : { text: outcome }) };
  toasts.set([...toasts.get().slice(-2), toast]);
  setTimeout(() => dismiss(toast), tone === "good" && !toast.undo ? 4000 : 10_000);
}

function Toast({ toast }) {
  function undo() {
    dismiss(toast);
    attempt(toast.undo);
  }
  return html`
    <${Notice} tone=${toast.tone}>
      ${toast.text}${toast.undo && html`<button type="button" onClick=${undo}>Undo</button>`}
    <//>`;
}

export const Toasts = () => html`
  <div class="toasts" role="status">${useCell(toasts).map((toast) => html`<${Toast} key=${toast.id} toast=${toast} />`)}</div>`;

// By the second half of a double click, or the next stroke of a held Enter, another item's button or a dialog's
// checkbox may have come to lie there.
function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}
const isHeldEnter = ({ repeat, key, target }) => repeat && key === "Enter" && !target.matches("textarea");
addEventListener("click", (event) => event.detail > 1 && ignore(event), { capture: true });
addEventListener("keydown", (event) => isHeldEnter(event) && ignore(event), { capture: true });

/** `work` may give an outcome to show once it is done. */
export async function attempt(work) {
  try {
    const outcome = await work();
    if (outcome) tell(outcome);
  } catch (error) {
    tell(error.message, "bad");
  }
  refreshNow();
}

export function Action({ work, icon, children, ...rest }) {
  const [busy, setBusy] = useState(false);
  async function run() {
    setBusy(true);
    await attempt(work);
    setBusy(false);
  }
  return html`
    <button type="button" disabled=${busy} onClick=${run} ...${rest}>
      ${icon && html`<${Icon} name=${icon} />`}${children}
    </button>`;
}
