// What several pages need, asked for once: the agent's status, its peers and their profiles, and what awaits review.

import { call } from "./api.js";
import { number } from "./format.js";
import { useLive, useQuery } from "./query.js";
import { createContext, useContext } from "./view.js";

const PEER_HEALTH_MS = 5000; // A contact that brings no record makes no event.
const PROFILES = 100;

export const Known = createContext();
export const useKnown = () => useContext(Known);

export function useKnownState() {
  const status = useQuery("status");
  const peers = useQuery("peers", {}, { every: PEER_HEALTH_MS });
  const pending = useQuery("pending", { limit: 50 });
  const me = status.data?.address;
  const addresses = (peers.data?.peers ?? []).map((peer) => peer.address).filter((address) => address !== me);
  const profiles = useLive(async () => {
    const found = new Map();
    for (const address of addresses.slice(0, PROFILES)) found.set(address, await call("profile", { address }));
    return found;
  }, addresses);
  return { status, peers, pending, me, addresses, nameOf: (address) => profiles.data?.get(address)?.name };
}

export const erasuresAsked = ({ to_forget, requests }) => to_forget.length + requests.length;

export const waiting = (pending) =>
  number(pending.proposed.length + pending.conflicts.length + erasuresAsked(pending)) + (pending.more ? "+" : "");
