// The items of a list that comes in pages. Each page stays live, and the next follows its cursor.

import { useQuery } from "../query.js";
import { html, useState } from "../view.js";
import { Loaded, Notice } from "./basics.js";

const opened = new Set(); // The pages whose next one was asked for, so that going back shows as much again.

/** `items` picks a page's items, the child draws each as a list item, and `empty` stands for none at all. */
export function Paged(props) {
  const { name, given, items, empty, cursor, depth = 0, aside, children: draw } = props;
  const query = useQuery(name, { ...given, cursor }, { aside });
  const place = JSON.stringify([name, given, depth]);
  const [more, setMore] = useState(opened.has(place));
  function showMore() {
    opened.add(place);
    setMore(true);
  }
  const page = query.data;
  if (!page) return html`<li><${Loaded} query=${query} /></li>`;
  const listed = items(page);
  return html`
    ${!cursor && page.notice && html`<li><${Notice} tone="warn">${page.notice}<//></li>`}
    ${!cursor && !listed.length && empty && html`<li>${empty}</li>`}
    ${listed.map((item) => draw(item, page))}
    ${
      page.next &&
      (more
        ? html`<${Paged} ...${props} cursor=${page.next} depth=${depth + 1} />`
        : html`<li class="more"><button type="button" onClick=${showMore}>Show more</button></li>`)
    }`;
}
