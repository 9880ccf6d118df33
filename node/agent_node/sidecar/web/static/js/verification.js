// The latest audit of the store, which the pages share because an audit reads every record.

import { audit } from "./api.js";
import { cell, useCell } from "./cell.js";
import { useKnown } from "./known.js";
import { revision } from "./live.js";
import { useEffect } from "./view.js";

const RECORDS_KEPT_LIVE = 5000;
const RECORDS_CHECKED_UNASKED = 25_000;
const SETTLE_MS = 1000;

const latest = cell({});

export async function verify() {
  if (latest.get().running) return;
  latest.set({ ...latest.get(), running: true });
  const started = { at: new Date().toISOString(), revision: revision.get() };
  const answer = await audit().then(
    (data) => ({ data }),
    (error) => ({ error }),
  );
  latest.set({ ...answer, ...started });
}

/** A small store is audited after each change, and a larger one once. `fresh` takes no audit from before a change. */
export function useVerification({ fresh = false } = {}) {
  const state = useCell(latest);
  const { records } = useKnown().status.data;
  const changed = useCell(revision) !== state.revision;
  const due = state.at ? changed && records <= RECORDS_KEPT_LIVE : records <= RECORDS_CHECKED_UNASKED;
  useEffect(() => void (fresh && changed && verify()), []);
  useEffect(() => {
    if (!due || state.running) return;
    const timer = setTimeout(verify, state.at ? SETTLE_MS : 0);
    return () => clearTimeout(timer);
  }, [due, state.running]);
  return { ...state, stale: changed && !due };
}
