// The page's login, and whether its sidecar answers.

import { cell } from "./cell.js";

/** One of: connecting, live, stopped, absent, used, unanswered, expired, ended, unconfirmed. */
export const connection = cell("connecting");

// One sidecar can serve several agents, so the address bar names this tab's, and every link carries it along.
const agent = () => new URLSearchParams(location.search).get("agent") ?? localStorage.getItem("agent");

export const token = () => localStorage.getItem(`token ${agent()}`);
export const dropToken = () => localStorage.removeItem(`token ${agent()}`);

/** Trades a link's code for a token. Gives the state that says why not, if it fails. */
async function redeem(code) {
  const reply = await fetch("/ui/session", { method: "POST", body: JSON.stringify({ code }) });
  if (!reply.ok) return "used";
  const granted = await reply.json();
  localStorage.setItem("agent", granted.agent);
  localStorage.setItem(`token ${granted.agent}`, granted.token);
}

export async function logIn() {
  const code = new URLSearchParams(location.hash.slice(1)).get("login");
  if (code !== null) {
    const failure = await redeem(code).catch(() => "unanswered");
    history.replaceState(null, "", "/#/");
    if (failure) return connection.set(failure);
  }
  if (!token()) return connection.set("absent");
  history.replaceState(null, "", `?agent=${agent()}${location.hash}`);
  addEventListener("storage", () => token() || connection.set("absent"));
}
