// The owner's verdicts. Each names how the memory stood on the screen, and can be taken back from its toast.

import { call } from "./api.js";
import { count, quoted } from "./format.js";

const DONE = { approve: "Approved", confirm: "Confirmed", quarantine: "Quarantined", contradict: "Contradicted" };

const review = (memory, action) =>
  call("review", { id: memory.id, action, seen: memory.status, seen_reviews: memory.reviews.length });

export async function judge(memory, action) {
  const after = await review(memory, action);
  return { text: `${DONE[action]} ${quoted(memory)}.`, undo: () => review(after, "undo").then(() => "Undone.") };
}

export async function keep(memory, sides) {
  const { kept: id, dropped, for_team } = await call("settle", { id: memory.id, over: sides.map((side) => side.id) });
  const text = `Kept ${quoted(memory)} over ${count(dropped.length, "other side")}${for_team ? ", for the whole team" : ""}.`;
  return { text, undo: () => call("settle", { id, over: dropped, undo: true }).then(() => "Undone.") };
}
