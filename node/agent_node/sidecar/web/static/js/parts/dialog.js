// A form in a modal dialog. The browser's own element keeps the focus inside, and closes it on Escape.

import { cell, useCell } from "../cell.js";
import { refresh } from "../live.js";
import { html, useLayoutEffect, useRef, useState } from "../view.js";
import { tell } from "./actions.js";
import { Icon, Notice } from "./basics.js";

const shown = cell(null);

export const openDialog = (form, props) => shown.set(html`<${form} ...${props} />`);
export const closeDialog = () => shown.set(null);
export const Dialogs = () => useCell(shown);

export const Opener = ({ form, props, icon, children, ...rest }) => html`
  <button type="button" onClick=${() => openDialog(form, props)} ...${rest}>
    ${icon && html`<${Icon} name=${icon} />`}${children}
  </button>`;

/** `submit` gets the fields that are filled in. It gives a sentence to show, or nothing to stay open. */
export function Dialog({ title, verb, danger, ready = true, submit, children }) {
  const dialog = useRef();
  const [{ busy, error }, setState] = useState({});
  useLayoutEffect(() => dialog.current.showModal(), []);

  async function onSubmit(event) {
    event.preventDefault();
    const fields = Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value.trim()));
    setState({ busy: true });
    try {
      const outcome = await submit(fields);
      setState({});
      if (outcome) {
        dialog.current?.close();
        tell(outcome);
      }
    } catch (error) {
      setState({ error });
    }
    refresh();
  }

  return html`
    <dialog ref=${dialog} aria-label=${title} onClose=${closeDialog}>
      <form class="stack" onSubmit=${onSubmit}>
        <h2>${title}</h2>
        ${children}
        ${error && html`<${Notice} tone="bad">${error.message}<//>`}
        <footer>
          <button type="button" onClick=${() => dialog.current.close()}>${verb ? "Cancel" : "Done"}</button>
          ${verb && html`<button class="primary ${danger ? "danger" : ""}" disabled=${busy || !ready}>${verb}</button>`}
        </footer>
      </form>
    </dialog>`;
}

export const Field = ({ label, hint, as = "input", ...rest }) => html`
  <label class="field">
    <span>${label}</span>
    <${as} autocomplete="off" spellcheck=${false} ...${rest} />
    ${hint && html`<small>${hint}</small>`}
  </label>`;

export const Check = ({ label, hint, ...rest }) => html`
  <label class="field check"><input type="checkbox" ...${rest} /><span>${label}</span><small>${hint}</small></label>`;
