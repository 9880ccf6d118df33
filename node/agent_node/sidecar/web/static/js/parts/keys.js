// Single-key shortcuts, which keep out of the way of typing and of dialogs.

import { useLayoutEffect } from "../view.js";

export function useKeys(actions) {
  useLayoutEffect(() => {
    function onKey(event) {
      const busy = event.target.closest("input, textarea, select") || document.querySelector("dialog[open]");
      if (busy || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
      event.preventDefault();
      actions[event.key](event);
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
