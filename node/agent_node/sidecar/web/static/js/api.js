// Calls the sidecar's public API.

import { connection, dropToken, token } from "./session.js";

const LOG_OUT_MS = 3000;

/** `argument` names the field of a form that it is about. */
export class ApiError extends Error {
  constructor({ code, message, argument, reason = message }) {
    super(reason);
    Object.assign(this, { code, argument });
  }
}

export async function request(path, options) {
  let reply;
  const bearer = token();
  try {
    reply = await fetch(path, { ...options, cache: "no-store", headers: { Authorization: `Bearer ${bearer}` } });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new ApiError({ code: "stopped", message: "The sidecar did not answer. Check that it is running." });
  }
  if (reply.ok) return reply;
  if (reply.status === 401 && bearer && bearer === token()) {
    dropToken();
    connection.set("expired");
  }
  throw new ApiError((await reply.json()).error);
}

const post = (name, body) => request(`/v1/${name}`, { method: "POST", body });

/** Keeps the digits of a whole number that is too large for JavaScript, such as an id in metadata. */
export const parseJson = (text) =>
  JSON.parse(text, (key, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context ? JSON.rawJSON(context.source) : value,
  );

export const call = async (name, given = {}) => parseJson(await (await post(name, JSON.stringify(given))).text());

/** With no file, it audits the store. */
export const audit = async (file, given = {}) =>
  (await post(`audit?${new URLSearchParams(given)}`, file)).json();

export async function download(fileName, given = {}) {
  const bundle = await (await post("export", JSON.stringify(given))).blob();
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(bundle), download: fileName });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function logOut() {
  const ending = request("/ui/session", { method: "DELETE", signal: AbortSignal.timeout(LOG_OUT_MS) });
  dropToken();
  const refusal = await ending.then(
    () => null,
    (error) => error,
  );
  connection.set(!refusal || refusal.code === "unauthorized" ? "ended" : "unconfirmed");
}
