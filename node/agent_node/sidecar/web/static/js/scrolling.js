// Keeps how far each place was scrolled, and goes back there once its content has come.

const positions = new Map();

history.scrollRestoration = "manual";
addEventListener("hashchange", ({ oldURL }) => positions.set(new URL(oldURL).hash, scrollY));

/** It gives up when the owner takes over. Gives the function that stops the attempt. */
export function restoreScroll() {
  const wanted = positions.get(location.hash) ?? 0;
  const growth = new ResizeObserver(attempt);
  const listening = new AbortController();
  function stop() {
    growth.disconnect();
    listening.abort();
  }
  function attempt() {
    scrollTo(0, wanted);
    if (scrollY >= wanted - 1) stop();
  }
  for (const name of ["wheel", "pointerdown", "keydown"]) addEventListener(name, stop, { signal: listening.signal });
  growth.observe(document.querySelector(".shell"));
  attempt();
  return stop;
}
