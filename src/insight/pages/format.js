// Numbers, times and names as people read them.
"use strict";

const NOTHING = "–";

/** @param {unknown} value @param {number} digits significant ones; whole numbers keep all of theirs */
function formatNumber(value, digits = 4) {
  if (typeof value !== "number") return NOTHING;
  if (!Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return value.toExponential(digits - 1).replace("e+", "e");
  if (Number.isInteger(value) || size >= 10 ** (digits - 1)) return Math.round(value).toLocaleString("en-US");
  return value.toPrecision(digits);
}

/**
 * A number that someone chose, which needs no trailing zeros, or any other value.
 * @param {unknown} value
 */
function formatValue(value) {
  if (value === undefined || value === null) return NOTHING;
  if (typeof value === "string") return value;
  if (Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "string"))
    return value.join(", ");
  if (typeof value !== "number") return JSON.stringify(value).replace(/,(?=[\d"[{-])/g, ", ");
  return formatNumber(value)
    .replace(/(\.\d*?)0+(?=$|e)/, "$1")
    .replace(/\.(?=$|e)/, "");
}

/**
 * A short label of an axis: 1.5M.
 * @param {number} value
 */
function formatTick(value) {
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-4))
    return Number(value.toPrecision(6)).toExponential().replace("e+", "e");
  const [unit, suffix] = size >= 1e9 ? [1e9, "G"] : size >= 1e6 ? [1e6, "M"] : [1e3, "k"];
  const scaled = Number((value / unit).toPrecision(10));
  if (size >= 1e4 && Number.isInteger(Number((scaled * 100).toPrecision(10)))) return scaled + suffix;
  return value.toLocaleString("en-US", { maximumSignificantDigits: 10 });
}

/**
 * A count to three digits: 11.7M.
 * @param {number} count
 */
function formatCount(count) {
  return count < 1e4 ? formatNumber(count) : formatTick(Number(count.toPrecision(3)));
}

/** @param {unknown} seconds */
function formatDuration(seconds) {
  if (typeof seconds !== "number") return NOTHING;
  if (seconds === 0) return "0 s";
  if (seconds < 0.9995e-3) return `${formatNumber(Number((seconds * 1e6).toPrecision(3)), 3)} µs`;
  if (seconds < 0.9995) return `${(seconds * 1e3).toPrecision(3)} ms`;
  if (seconds < 59.95) return `${seconds.toPrecision(3)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

/** @param {unknown} bytes */
function formatBytes(bytes) {
  if (typeof bytes !== "number") return NOTHING;
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes * 1.0005, 1)) / 3), 4);
  return `${power ? (bytes / 1000 ** power).toPrecision(3) : bytes} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {number} share from 0 to 1 */
function formatShare(share) {
  return Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : NOTHING;
}

/** @param {unknown} seconds since 1970 @param {Intl.DateTimeFormatOptions} parts */
function formatTime(seconds, parts = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" }) {
  if (typeof seconds !== "number") return NOTHING;
  return new Date(seconds * 1000).toLocaleString("en-GB", parts);
}

/** @param {number[] | null | undefined} shape */
function formatShape(shape) {
  if (!Array.isArray(shape)) return "";
  return shape.length ? shape.map((size) => (size < 0 ? "?" : size)).join(" × ") : "scalar";
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text @param {number} most characters */
function shortened(text, most) {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** Puts run2 before run10. */
const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/**
 * Whether every word of the search is in the text, in any case.
 * @param {string} text
 * @param {string} search
 */
function matches(text, search) {
  const words = search.toLowerCase().split(/\s+/);
  return words.every((word) => text.toLowerCase().includes(word));
}

/** @param {number[]} numbers */
function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

/**
 * The least and the greatest of those that are finite.
 * @param {number[]} numbers
 */
function extent(numbers) {
  let [least, greatest] = [Infinity, -Infinity];
  for (const number of numbers.filter(Number.isFinite)) {
    least = Math.min(least, number);
    greatest = Math.max(greatest, number);
  }
  return [least, greatest];
}

/**
 * A line of a CSV file. Text that a spreadsheet would run as a formula gets a ' before it.
 * @param {unknown[]} cells
 */
function csvLine(cells) {
  const spelt = cells.map((cell) => {
    if (typeof cell === "number") return String(cell);
    const text = String(cell ?? "");
    const safe = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) ? `'${text}` : text;
    return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  });
  return `${spelt.join(",")}\r\n`;
}
