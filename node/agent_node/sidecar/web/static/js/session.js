// The page's login, and whether its sidecar answers.

import { cell } from "./cell.js";

/** One of: connecting, live, stopped, absent, used, expired, ended, unconfirmed. */
export const connection = cell("connecting");

// One sidecar can serve several agents, so the address bar names this tab's, and every link carries it along.
const agent = () => new URLSearchParams(location.search).get("agent") ?? localStorage.getItem("agent");

export const token = () => localStorage.getItem(`token ${agent()}`);
export const dropToken = () => localStorage.removeItem(`token ${agent()}`);

export async function logIn() {
  const code = new URLSearchParams(location.hash.slice(1)).get("login");
  if (code !== null) {
    const reply = await fetch("/ui/session", { method: "POST", body: JSON.stringify({ code }) });
    history.replaceState(null, "", "/#/");
    if (!reply.ok) return connection.set("used");
    const granted = await reply.json();
    localStorage.setItem("agent", granted.agent);
    localStorage.setItem(`token ${granted.agent}`, granted.token);
  }
  if (!token()) return connection.set("absent");
  history.replaceState(null, "", `?agent=${agent()}${location.hash}`);
  addEventListener("storage", () => token() || connection.set("absent"));
}
