import { AgentNodeError } from "./connection.js";

const SEGMENT_BYTES = 256;

/** Where an end user's memory lives: the same scope as the proxy and the Python adapters use. */
export async function userScope(id: string): Promise<string> {
  const user = id.normalize("NFC");
  if (!user || /\p{Surrogate}/u.test(user)) {
    throw new AgentNodeError("A user id can't be empty or hold a lone surrogate. Give another.", "invalid_input");
  }
  const escaped = encodeURIComponent(user)
    .replaceAll("%40", "@")
    .replace(/^\.+$/.test(user) ? /\./g : /[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  if (escaped.length <= SEGMENT_BYTES) return `/users/${escaped}`;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(user)));
  return `/users/=${Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}
