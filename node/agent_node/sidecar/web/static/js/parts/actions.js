// Runs what the owner asks for, and says how it went.

import { cell, useCell } from "../cell.js";
import { refresh } from "../live.js";
import { html, useState } from "../view.js";
import { Icon, Notice } from "./basics.js";

const toasts = cell([]);

export function tell(text, tone = "good") {
  const toast = { text, tone };
  toasts.set([...toasts.get().slice(-2), toast]);
  setTimeout(() => toasts.set(toasts.get().filter((each) => each !== toast)), tone === "good" ? 4000 : 10_000);
}

export const Toasts = () => html`
  <div class="toasts" role="status">
    ${useCell(toasts).map(({ text, tone }) => html`<${Notice} tone=${tone}>${text}<//>`)}
  </div>`;

/** `work` may give a sentence to show once it is done. */
export async function attempt(work) {
  try {
    const outcome = await work();
    if (outcome) tell(outcome);
  } catch (error) {
    tell(error.message, "bad");
  }
  refresh();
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
