// The small parts that every page is made of.

import { ago, capital, cut, moment } from "../format.js";
import { cameFrom } from "../route.js";
import { html, useEffect, useState } from "../view.js";

export const Icon = ({ name }) =>
  html`<span class="icon" aria-hidden="true" style=${{ maskImage: `url(/ui/static/vendor/lucide/${name}.svg)` }} />`;

export const Badge = ({ tone = "", icon, children }) =>
  html`<span class="badge ${tone}">${icon && html`<${Icon} name=${icon} />`}${children}</span>`;

export const Time = ({ at }) => html`<time datetime=${at} title=${moment(at)}>${ago(at)}</time>`;

export const Bar = ({ share, tone = "" }) =>
  html`<div class="bar ${tone}"><span style=${{ width: `${Math.min(share, 1) * 100}%` }} /></div>`;

export const Heading = ({ title, about, children }) => html`
  <header class="heading">
    <div><h1>${title}</h1>${about && html`<p class="muted">${about}</p>`}</div>
    <div class="row">${children}</div>
  </header>`;

export function Back() {
  const { page, item, href } = cameFrom();
  return html`<a class="back" href=${href}><${Icon} name="arrow-left" /> <bdi>${item ? cut(item, 40) : capital(page || "overview")}</bdi></a>`;
}

export const Card = ({ title, aside, children }) => html`
  <section class="card" aria-label=${title}>
    <header><h2>${title}</h2>${aside}</header>
    ${children}
  </section>`;

export const Empty = ({ icon, title, about, children }) => html`
  <div class="empty"><${Icon} name=${icon} /><h3>${title}</h3><p>${about}</p>${children}</div>`;

export const Notice = ({ tone, children }) => html`
  <div class="notice ${tone}" role=${tone === "bad" ? "alert" : undefined}>
    <${Icon} name=${tone === "good" ? "check" : "triangle-alert"} /><div>${children}</div>
  </div>`;

/** A list of `[label, value]`. One with no value is left out. */
export const Facts = ({ rows }) => html`
  <dl class="facts">${rows.map(([label, value]) => value && html`<dt>${label}</dt><dd>${value}</dd>`)}</dl>`;

export const Segments = ({ label, options, value, onChange }) => html`
  <div class="segments" role="group" aria-label=${label}>
    ${Object.entries(options).map(
      ([each, text]) => html`
      <button type="button" aria-pressed=${each === value} onClick=${() => onChange(each)}>${text}</button>`,
    )}
  </div>`;

/** Draws a query's answer with the function that is its child. */
export function Loaded({ query: { data, error, outdated }, children }) {
  if (outdated) return html`<p class="loading">Loading…</p>`;
  return error ? html`<${Notice} tone="bad">${error.message}<//>` : children(data);
}

export function Copy({ text, label = "Copy" }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return html`
    <button type="button" class="quiet" aria-label=${label} title=${label} onClick=${copy}>
      <${Icon} name=${copied ? "check" : "copy"} />
    </button>`;
}

export const Copyable = ({ text }) => html`<div class="copyable"><code>${text}</code><${Copy} text=${text} /></div>`;
