// The address bar's fragment, such as #/memories?scope=/sales, as the page's place.

import { cell } from "./cell.js";
import { unescaped } from "./format.js";

function parse() {
  const [path, query = ""] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/);
  const [page, item] = path.split("/");
  return { page, item: item && unescaped(item), params: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = cell(parse());

// The way here from a list, such as Users, one user and one memory, each with its search and filters.
let trail = [];

export function readRoute() {
  const now = { ...parse(), href: location.hash || "#/" };
  const alike = trail.findIndex((each) => each.item && each.page === now.page);
  trail = now.item ? [...(alike < 0 ? trail : trail.slice(0, alike)), now] : [now];
  route.set(now);
}

/** Where the owner came to this item from, as it was left, or else the item's list. */
export const cameFrom = () => trail.at(-2) ?? { page: route.get().page, href: link(route.get().page) };

export const linkTo = (page, item) => link(`${page}/${encodeURIComponent(item)}`);

export function link(path, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${path}${query && "?" + query}`;
}

export const go = (path, params) => location.assign(link(path, params));

/** For a change of filter, which the back button should pass over. */
export function adjust(params) {
  const now = route.get();
  history.replaceState(null, "", link(now.item ? `${now.page}/${encodeURIComponent(now.item)}` : now.page, { ...now.params, ...params }));
  readRoute();
}
