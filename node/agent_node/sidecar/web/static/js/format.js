// Numbers, sizes, times and addresses as a person reads them.

// Making a formatter takes far longer than using one, and a list formats hundreds of values.
const NUMBER = new Intl.NumberFormat();
const DAY = new Intl.DateTimeFormat([], { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });

export const ZONE = DAY.resolvedOptions().timeZone;

export const number = (value) => NUMBER.format(value);
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const short = (address) => `${address.slice(0, 6)}…${address.slice(-4)}`;
export const moment = (time) => MOMENT.format(new Date(time));
export const day = (time) => DAY.format(new Date(time));
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log2(size || 1) / 10), 4);
  const amount = (size / 1024 ** power).toLocaleString([], { maximumFractionDigits: 1 });
  return `${amount} ${["bytes", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const UNITS = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];

export function ago(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  if (Math.abs(seconds) > 30 * 86_400) return day(time);
  const [unit, size] = UNITS.find(([, each]) => Math.abs(seconds) >= each) ?? [];
  return unit ? RELATIVE.format(Math.round(seconds / size), unit) : "just now";
}

/** What a memory says: its text, or for a bare value its JSON. */
export const words = (memory) => memory.text || JSON.stringify(memory.value);

export const cut = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);
export const quoted = (memory) => `“${cut(words(memory), 60)}”`;

/** As `decodeURIComponent`, but a stray percent sign stays. */
export const unescaped = (text) => new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get("");

export const lastSegment = (scope) => scope.split("/").at(-1);
