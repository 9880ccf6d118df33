// The page's login, and whether its sidecar answers.

import { cell } from "./cell.js";

/** One of: connecting, live, stopped, absent, used, expired, ended. */
export const connection = cell("connecting");

// A tab keeps its own token, since one sidecar can serve several agents. A new tab takes the latest.
export const token = () => sessionStorage.getItem("token") ?? localStorage.getItem("token");

export function dropToken(state) {
  if (localStorage.getItem("token") === token()) localStorage.removeItem("token");
  sessionStorage.removeItem("token");
  connection.set(state);
}

export async function logIn() {
  const code = new URLSearchParams(location.hash.slice(1)).get("login");
  if (code !== null) {
    const reply = await fetch("/ui/session", { method: "POST", body: JSON.stringify({ code }) });
    history.replaceState(null, "", "#/");
    if (!reply.ok) return connection.set("used");
    const granted = await reply.json();
    localStorage.setItem("token", granted.token);
    sessionStorage.setItem("token", granted.token);
  } else if (token()) sessionStorage.setItem("token", token());
  else connection.set("absent");
}
