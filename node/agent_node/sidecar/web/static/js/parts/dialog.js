// A form in a modal dialog. The browser's own element keeps the focus inside, and closes it on Escape.

import { cell, useCell } from "../cell.js";
import { refreshNow } from "../live.js";
import { createContext, html, useContext, useLayoutEffect, useRef, useState } from "../view.js";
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

const edits = (form) =>
  Object.fromEntries(
    [...form.querySelectorAll("input, textarea")]
      .map((field) =>
        field.type === "checkbox"
          ? [field.name, field.checked, field.defaultChecked]
          : [field.name, field.value, field.defaultValue],
      )
      .filter(([, now, before]) => now !== before),
  );

const Failure = createContext();

/**
 * `submit` gets the fields that are filled in, and those that the owner changed. It gives an outcome to show, or
 * nothing to stay open.
 */
export function Dialog({ title, verb, danger, ready = true, submit, children }) {
  const dialog = useRef();
  const [{ busy, error }, setState] = useState({});
  useLayoutEffect(() => dialog.current.showModal(), []);

  async function onSubmit(event) {
    event.preventDefault();
    const form = event.target;
    const fields = Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
    setState({ busy: true });
    try {
      const outcome = await submit(fields, edits(form));
      setState({});
      if (outcome) {
        dialog.current?.close();
        tell(outcome);
      }
    } catch (error) {
      const field = form.elements.namedItem(error.argument ?? "");
      if (dialog.current?.open) setState({ error: { field: field?.name, message: error.message } });
      else tell(error.message, "bad");
      field?.focus();
    }
    refreshNow();
  }

  return html`
    <dialog ref=${dialog} aria-label=${title} onClose=${closeDialog}>
      <form class="stack" onSubmit=${onSubmit}>
        <h2>${title}</h2>
        <${Failure.Provider} value=${error}>${children}<//>
        ${error && !error.field && html`<${Notice} tone="bad">${error.message}<//>`}
        ${busy && html`<p class="muted" role="status">Under way. Closing this does not stop it, and you will be told how it went.</p>`}
        <footer>
          <button type="button" onClick=${() => dialog.current.close()}>${busy ? "Close" : verb ? "Cancel" : "Done"}</button>
          ${verb && html`<button class="primary ${danger ? "danger" : ""}" disabled=${busy || !ready}>${verb}</button>`}
        </footer>
      </form>
    </dialog>`;
}

export function Field({ label, hint, as = "input", ...rest }) {
  const failure = useContext(Failure);
  const wrong = Boolean(failure?.field) && failure.field === rest.name;
  return html`
    <label class="field">
      <span>${label}</span>
      <${as} autocomplete="off" spellcheck=${false} aria-invalid=${wrong} ...${rest} />
      ${wrong && html`<small class="error" role="alert">${failure.message}</small>`}
      ${hint && html`<small>${hint}</small>`}
    </label>`;
}

export const Check = ({ label, hint, ...rest }) => html`
  <label class="field check"><input type="checkbox" ...${rest} /><span>${label}</span><small>${hint}</small></label>`;
