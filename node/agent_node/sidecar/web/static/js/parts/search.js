// Boxes whose words live in the address bar, so that going back keeps them.

import { useCell } from "../cell.js";
import { adjust, route } from "../route.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../view.js";
import { Icon } from "./basics.js";
import { useKeys } from "./keys.js";

const TYPING_MS = 250;

/** The properties of an input that is tied to one parameter of the address. */
export function useTyped(name) {
  const kept = useCell(route).params[name] ?? "";
  const [value, setValue] = useState(kept);
  useLayoutEffect(() => setValue(kept), [kept]);
  useEffect(() => {
    const timer = value !== kept && setTimeout(() => adjust({ [name]: value }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return { value, onInput: (event) => setValue(event.target.value) };
}

export function Search({ placeholder }) {
  const input = useRef();
  useKeys({ "/": () => input.current.focus() });
  return html`
    <label class="search">
      <${Icon} name="search" />
      <input ref=${input} type="search" aria-label="Search" placeholder=${placeholder} ...${useTyped("q")} />
      <kbd aria-hidden="true">/</kbd>
    </label>`;
}
