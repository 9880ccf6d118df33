// Preact and htm, bound together. Whatever is put into a template stays text.

import htm from "../vendor/htm/htm.mjs";
import { h } from "../vendor/preact/preact.mjs";

export const html = htm.bind(h);
export { createContext, render } from "../vendor/preact/preact.mjs";
export * from "../vendor/preact/hooks.mjs";
