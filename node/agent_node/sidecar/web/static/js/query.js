// Keeps the answer to a call up to date for as long as a component shows it.

import { call } from "./api.js";
import { deeds, pause, revision } from "./live.js";
import { useLayoutEffect, useState } from "./view.js";

// After an answer, wait this many times as long as it took, so that an open page never crowds out the agent.
const REST = 4;
const LONGEST_REST_MS = 5000;

async function rest(ms) {
  let stop;
  await Promise.race([pause(ms), new Promise((resume) => (stop = deeds.listen(resume)))]);
  stop();
}

/**
 * Gives `{ data, error }`, and keeps the last answer while it waits for the next: `outdated` says that it is for
 * other inputs. A `still` one is asked once for its inputs.
 */
export function useLive(load, inputs, { every, still } = {}) {
  const [state, setState] = useState({});
  const asked = JSON.stringify(inputs);
  useLayoutEffect(() => {
    let wanted = true,
      running = false,
      stale = false;
    async function update() {
      stale = true;
      if (running) return;
      running = true;
      while (stale && wanted) {
        stale = false;
        const started = performance.now();
        const done = deeds.get();
        const answer = await load().then(
          (data) => ({ data }),
          (error) => ({ error }),
        );
        const keeps = (last) => answer.error?.code === "stopped" && last.data && last.asked === asked;
        if (wanted) setState((last) => (keeps(last) ? last : { ...answer, asked }));
        if (done === deeds.get()) await rest(Math.min(REST * (performance.now() - started), LONGEST_REST_MS));
      }
      running = false;
    }
    update();
    const stop = revision.listen(() => still || update());
    const timer = every && setInterval(() => document.hidden || update(), every);
    return () => {
      wanted = false;
      stop();
      clearInterval(timer);
    };
  }, [asked]);
  return { ...state, outdated: state.asked !== asked };
}

export const useQuery = (name, given = {}, options = {}) => useLive(() => call(name, given), [name, given], options);
