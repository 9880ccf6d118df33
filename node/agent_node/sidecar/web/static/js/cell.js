// A value that lives outside any component, and redraws those that use it.

import { useLayoutEffect, useState } from "./view.js";

export function cell(value) {
  const listeners = new Set();
  return {
    get: () => value,
    set(next) {
      if (next === value) return;
      value = next;
      for (const listener of [...listeners]) listener(value);
    },
    listen(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useCell(source) {
  const [, redraw] = useState(source.get());
  useLayoutEffect(() => {
    redraw(source.get());
    return source.listen(redraw);
  }, [source]);
  return source.get();
}
