// The parts of a long message that its lessons came from.

const WHOLE = 400; // A message up to this long is shown as it is.
const AROUND = 120;

/** Where a lesson's words stand in a message. A lesson may add a subject or a question, so each sentence is tried. */
function places(text, lesson) {
  const sentences = [...new Intl.Segmenter([], { granularity: "sentence" }).segment(lesson)];
  return sentences.flatMap(({ segment }) => {
    const words = segment.match(/[\p{L}\p{N}]+/gu) ?? [];
    // Its first words may be the lesson's own, such as the speaker's name.
    for (let first = 0; first <= words.length / 2 && words.length; first++) {
      const found = new RegExp(words.slice(first, first + 50).join("[^\\p{L}\\p{N}]+"), "iu").exec(text);
      if (found) return [[found.index, found.index + found[0].length]];
    }
    return [];
  });
}

/** The message, with what lies far from the lessons' words left out. Null if it has none of those words. */
export function whereTaught(text, lessons) {
  const found = lessons.flatMap((lesson) => places(text, lesson)).sort(([one], [other]) => one - other);
  if (!found.length) return null;
  if (text.length <= WHOLE) return text;
  let [shown, reached] = ["", 0];
  for (const [start, end] of found) {
    const from = Math.max(start - AROUND, reached);
    shown += (from > reached ? " … " : "") + text.slice(from, end + AROUND);
    reached = Math.max(end + AROUND, reached);
  }
  return `${shown}${reached < text.length ? " …" : ""}`.trim();
}
