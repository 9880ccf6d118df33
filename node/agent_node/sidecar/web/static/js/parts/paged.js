// The items of a list that comes in pages. Each page stays live, and the next follows its cursor.

import { useQuery } from "../query.js";
import { html, useState } from "../view.js";
import { Loaded, Notice } from "./basics.js";

/** `items` picks a page's items, the child draws each as a list item, and `empty` stands for none at all. */
export function Paged(props) {
  const { name, given, items, empty, cursor, aside, children: draw } = props;
  const query = useQuery(name, { ...given, cursor }, { aside });
  const [more, setMore] = useState(false);
  const page = query.data;
  if (!page) return html`<li><${Loaded} query=${query} /></li>`;
  const listed = items(page);
  return html`
    ${!cursor && page.notice && html`<li><${Notice} tone="warn">${page.notice}<//></li>`}
    ${!cursor && !listed.length && empty && html`<li>${empty}</li>`}
    ${listed.map(draw)}
    ${
      page.next &&
      (more
        ? html`<${Paged} ...${props} cursor=${page.next} />`
        : html`<li class="more"><button type="button" onClick=${() => setMore(true)}>Show more</button></li>`)
    }`;
}
