// Light or dark: the system's choice until the owner makes one.

import { cell } from "./cell.js";

const system = matchMedia("(prefers-color-scheme: dark)");
const chosen = () => localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");

export const theme = cell(chosen());

function apply() {
  document.documentElement.dataset.theme = chosen();
  theme.set(chosen());
}

export function switchTheme() {
  localStorage.setItem("theme", theme.get() === "dark" ? "light" : "dark");
  apply();
}

system.addEventListener("change", apply);
apply();

/** For series and wallets. Each can be told from the others on either background. */
export const PALETTE = [
  "#17a394",
  "#6d72e8",
  "#e9a23b",
  "#e0648f",
  "#4aa8e8",
  "#8fb339",
  "#a876d8",
  "#e5764a",
  "#8b989a",
];
