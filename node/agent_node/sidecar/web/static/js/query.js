// Keeps the answer to a call up to date for as long as a component shows it.

import { call } from "./api.js";
import { pause, revision } from "./live.js";
import { useLayoutEffect, useState } from "./view.js";

// After an answer, wait this many times as long as it took, so that an open page never crowds out the agent.
const REST = 4;
const LONGEST_REST_MS = 5000;

/** Gives `{ data, error }`, and keeps the last answer while it waits for the next. */
export function useLive(load, inputs, { every } = {}) {
  const [state, setState] = useState({});
  useLayoutEffect(() => {
    let wanted = true, running = false, stale = false;
    async function update() {
      stale = true;
      if (running) return;
      running = true;
      while (stale && wanted) {
        stale = false;
        const started = performance.now();
        const answer = await load().then((data) => ({ data }), (error) => ({ error }));
        if (wanted) setState((last) => (answer.error?.code === "stopped" && last.data ? last : answer));
        await pause(Math.min(REST * (performance.now() - started), LONGEST_REST_MS));
      }
      running = false;
    }
    update();
    const stop = revision.listen(update);
    const timer = every && setInterval(() => document.hidden || update(), every);
    return () => {
      wanted = false;
      stop();
      clearInterval(timer);
    };
  }, [JSON.stringify(inputs)]);
  return state;
}

export const useQuery = (name, given = {}, options = {}) => useLive(() => call(name, given), [name, given], options);
