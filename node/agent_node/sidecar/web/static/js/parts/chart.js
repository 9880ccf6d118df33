// A Chart.js chart in the page's colours. The library is fetched only for a page that has one.

import { useCell } from "../cell.js";
import { useLive } from "../query.js";
import { theme } from "../theme.js";
import { html, useEffect, useRef, useState } from "../view.js";

const fetchLibrary = () => import("../../vendor/chart.js/chart.umd.min.js").then(() => globalThis.Chart);

export const useChartLibrary = () => useLive(fetchLibrary, []);

export function Chart(props) {
  const { data: library, error } = useChartLibrary();
  return html`
    <div class="chart ${props.low ? "low" : ""}">
      ${error && html`<p>The chart did not load. Reload the page to try again.</p>`}
      ${library && html`<${Canvas} library=${library} ...${props} />`}
    </div>`;
}

function Canvas({ library, type, data, options, label }) {
  const canvas = useRef();
  const [chart, setChart] = useState();
  const shade = useCell(theme);

  useEffect(() => {
    const { color, borderTopColor, fontFamily } = getComputedStyle(canvas.current.parentNode);
    const { defaults } = library;
    Object.assign(defaults, { color, borderColor: borderTopColor, animation: false, maintainAspectRatio: false });
    defaults.font.family = fontFamily;
    // Chart.js writes the colours of the moment into the options that it is given, so it gets a copy.
    const made = new library(canvas.current, { type, data, options: { ...options } });
    setChart(made);
    return () => made.destroy();
  }, [shade]);

  useEffect(() => {
    if (!chart?.canvas) return;
    Object.assign(chart, { data, options: { ...options } });
    chart.update();
  }, [chart, JSON.stringify(data)]);

  return html`<canvas ref=${canvas} role="img" aria-label=${label} />`;
}
