// The chart of memories over time, by type or by author.

import { number } from "../format.js";
import { useKnown } from "../known.js";
import { Card, Segments } from "../parts/basics.js";
import { Chart } from "../parts/chart.js";
import { TYPES } from "../parts/memory.js";
import { colourOf, labelOf } from "../parts/wallet.js";
import { adjust, link } from "../route.js";
import { PALETTE } from "../theme.js";
import { html } from "../view.js";

const FEWEST_BARS = 14;
const MOST_BARS = 120;
const PERIODS = {
  day: [{ dateStyle: "medium" }, (date) => date.setUTCDate(date.getUTCDate() - 1)],
  week: [{ dateStyle: "medium" }, (date) => date.setUTCDate(date.getUTCDate() - 7)],
  month: [{ month: "short", year: "numeric" }, (date) => date.setUTCMonth(date.getUTCMonth() - 1)],
  year: [{ year: "numeric" }, (date) => date.setUTCFullYear(date.getUTCFullYear() - 1)],
};
const OPTIONS = {
  interaction: { mode: "index", intersect: false },
  plugins: { legend: { display: false }, tooltip: { filter: (item) => item.raw > 0, boxPadding: 4 } },
  scales: {
    x: { stacked: true, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } },
    y: { stacked: true, border: { display: false }, ticks: { precision: 0, maxTicksLimit: 5 } },
  },
};

/** The start of every period, the empty ones too. A stray date centuries away leaves only those that hold any. */
function starts({ period, timeline }) {
  const all = [];
  const date = new Date(timeline.at(-1).start);
  while (all.length < FEWEST_BARS || date >= new Date(timeline[0].start)) {
    if (all.length === MOST_BARS) return timeline.map((bucket) => bucket.start);
    all.unshift(date.toISOString().split("T")[0]);
    PERIODS[period][1](date);
  }
  return all;
}

function seriesOf(stats, by, known) {
  const names = Object.keys(stats[by]);
  const series = names.slice(0, PALETTE.length).map((name) =>
    by === "types"
      ? {
          names: [name],
          label: name.slice(0, 24),
          colour: PALETTE.at(TYPES.indexOf(name)),
          filter: TYPES.includes(name) && { type: name },
        }
      : { names: [name], label: labelOf(known, name), colour: colourOf(known, name), filter: { author: name } },
  );
  const others = names.slice(PALETTE.length);
  return others.length ? [...series, { names: others, label: "Others", colour: PALETTE.at(-1) }] : series;
}

const sum = (counts = {}, names) =>
  names.reduce((total, name) => total + (Object.hasOwn(counts, name) ? counts[name] : 0), 0);

export function Growth({ stats, by }) {
  const series = seriesOf(stats, by, useKnown());
  const buckets = new Map(stats.timeline.map((bucket) => [bucket.start, bucket[by]]));
  const days = starts(stats);
  // The node has counted by the owner's days. A bare date parses as midnight in UTC, and so is printed there.
  const dates = new Intl.DateTimeFormat([], { ...PERIODS[stats.period][0], timeZone: "UTC" });
  const data = {
    labels: days.map((day) => dates.format(new Date(day))),
    datasets: series.map(({ label, colour, names }) => ({
      label,
      backgroundColor: colour,
      maxBarThickness: 36,
      borderRadius: 2,
      data: days.map((day) => sum(buckets.get(day), names)),
    })),
  };
  const choice = html`<${Segments} label="Split by" options=${{ types: "By type", authors: "By author" }} value=${by} onChange=${(split) => adjust({ split })} />`;
  return html`
    <${Card} title="Memories each ${stats.period}" aside=${choice}>
      <${Chart} type="bar" data=${data} options=${OPTIONS} label="Memories each ${stats.period}. The totals follow." />
      <ul class="legend">
        ${series.map(
          ({ label, colour, names, filter }) => html`
          <li><a href=${filter ? link("memories", filter) : undefined}>
            <span class="swatch" style=${{ background: colour }} /><bdi>${label}</bdi>
            <span class="muted">${number(sum(stats[by], names))}</span>
          </a></li>`,
        )}
      </ul>
    <//>`;
}
