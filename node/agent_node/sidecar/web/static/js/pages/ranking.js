// Why a search hit ranked where it did: the points that each signal gave it.

import { capital } from "../format.js";
import { Bar } from "../parts/basics.js";
import { html } from "../view.js";

const SIGNALS = {
  keywords: "Shares rare words with the query",
  meaning: "Is close in meaning",
  outstanding: "Is far closer in meaning than the rest",
  words: "Covers the query's words, or like ones",
  verbatim: "Says exactly this",
  reply: "Answers a turn that matches",
  neighbours: "Lies beside memories that match",
  occasion: "Comes from an occasion that matches",
  subject: "Is about whom the query names",
  date: "Fits the date in the query",
  answer: "Holds the kind of answer asked for",
  substance: "Has substance",
  voice: "Is a model's long answer, not a user's words",
  brief: "Is a model's short answer, not a user's words",
  newer: "Is newer than its rivals",
  age: "Has faded with age",
};

/** One scale for every hit, so that their bars can be compared. Points have no upper bound. */
const share = (points) => Math.abs(points) / (Math.abs(points) + 1);

export function Ranking({ memory: { score, explain } }) {
  const points = Object.entries(explain).sort(([, one], [, other]) => other - one);
  return html`
    <details class="ranking">
      <summary>Score ${score.toFixed(2)}: why it ranked</summary>
      <dl>
        ${points.map(
          ([signal, each]) => html`
          <dt title=${signal}>${SIGNALS[signal] ?? capital(signal)}</dt>
          <dd><${Bar} share=${share(each)} tone=${each < 0 ? "bad" : ""} /></dd>
          <dd>${each > 0 && "+"}${each.toFixed(2)}</dd>`,
        )}
      </dl>
    </details>`;
}
