// A Chart.js chart in the page's colours. The library is fetched only for a page that has one.

import { useCell } from "../cell.js";
import { theme } from "../theme.js";
import { html, useEffect, useRef, useState } from "../view.js";

export const fetchCharts = () => import("../../vendor/chart.js/chart.umd.min.js");

export function Chart({ type, data, options, label, low }) {
  const canvas = useRef();
  const [chart, setChart] = useState();
  const shade = useCell(theme);

  useEffect(() => {
    let made,
      wanted = true;
    fetchCharts().then(() => {
      if (!wanted) return;
      const { color, borderTopColor, fontFamily } = getComputedStyle(canvas.current.parentNode);
      const { defaults } = globalThis.Chart;
      Object.assign(defaults, { color, borderColor: borderTopColor, animation: false, maintainAspectRatio: false });
      defaults.font.family = fontFamily;
      // Chart.js writes the colours of the moment into the options that it is given, so it gets a copy.
      made = new globalThis.Chart(canvas.current, { type, data, options: { ...options } });
      setChart(made);
    });
    return () => {
      wanted = false;
      made?.destroy();
    };
  }, [shade]);

  useEffect(() => {
    if (!chart?.canvas) return;
    Object.assign(chart, { data, options: { ...options } });
    chart.update();
  }, [chart, JSON.stringify(data)]);

  return html`<div class="chart ${low ? "low" : ""}"><canvas ref=${canvas} role="img" aria-label=${label} /></div>`;
}
