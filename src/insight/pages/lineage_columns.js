// What can be said of each run, as columns for the table and axes for the parallel coordinates.
"use strict";

/**
 * @typedef {object} Column
 * @property {string} id
 * @property {string} title
 * @property {"result" | "setting" | "fact"} role facts are in the table only
 * @property {(lineage: Doc) => unknown} pick
 * @property {(value: any) => string} format
 */

/**
 * @param {Column["role"]} role
 * @param {string} title
 * @param {Column["pick"]} pick
 * @param {Column["format"]} [format]
 * @returns {Column}
 */
function column(role, title, pick, format = role === "result" ? formatNumber : formatValue) {
  return { id: `${role}.${title}`, title: title.replaceAll("_", " "), role, pick, format };
}

/** @param {Run[]} runs @param {string} section */
function keysIn(runs, section) {
  return [...new Set(runs.flatMap((run) => Object.keys(run.lineage[section] ?? {})))];
}

/** @param {unknown} path */
function lastName(path) {
  return typeof path === "string" ? path.split("/").filter(Boolean).at(-1) : undefined;
}

/** @param {Run[]} runs */
function resultColumns(runs) {
  const leading = ["accuracy", "eval_loss", "loss"];
  const keys = keysIn(runs, "results");
  const ordered = new Set([...leading.filter((key) => keys.includes(key)), ...keys]);
  return [...ordered].map((key) => column("result", key, (lineage) => lineage.results?.[key]));
}

/** @param {Run[]} runs */
function modelColumns(runs) {
  return [
    ...resultColumns(runs),
    column("setting", "recipe", (lineage) => lastName(lineage.recipe_path)),
    column("setting", "parameters", (lineage) => lineage.parameters),
    ...keysIn(runs, "hyperparameters").map((key) =>
      column("setting", key, (lineage) => lineage.hyperparameters?.[key]),
    ),
    column("fact", "steps", (lineage) => lineage.step),
    column("fact", "time", (lineage) => lineage.seconds, formatDuration),
    column("fact", "started", (lineage) => lineage.started, formatTime),
    column("fact", "from", (lineage) => lineage.from),
    column("fact", "version", (lineage) => lineage.headrace),
  ];
}

/** @param {Run[]} runs */
function dataColumns(runs) {
  /** @param {Doc} lineage @param {string} role @returns {Doc} */
  const dataOf = (lineage, role) => lineage.data?.find((/** @type {Doc} */ data) => data.role === role);
  /** @param {string} role @param {(source: Doc) => unknown} describe */
  const sources = (role, describe) => (/** @type {Doc} */ lineage) =>
    dataOf(lineage, role)?.sources?.map(describe).join(" + ") || undefined;
  /** @param {Doc} source @returns {string} */
  const name = (source) =>
    [lastName(source.paths?.[0]) ?? source.op, source.usage].filter(Boolean).join(", ");
  /** @param {Doc} source */
  const fingerprint = (source) => source.fingerprint?.slice(0, 8);
  return [
    ...resultColumns(runs).slice(0, 2),
    column("setting", "data", sources("training", name)),
    column("setting", "fingerprint", sources("training", fingerprint)),
    column("setting", "samples", (lineage) => dataOf(lineage, "training")?.samples),
    column("setting", "pipeline", (lineage) => dataOf(lineage, "training")?.transforms?.join(", ")),
    column("setting", "batch_size", (lineage) => lineage.hyperparameters?.batch_size),
    column(
      "fact",
      "format",
      sources("training", (source) => source.op),
    ),
    column(
      "fact",
      "converted_from",
      sources("training", (source) => source.converted_from?.map(name).join(" + ")),
    ),
    column("fact", "held_out", sources("held_out", name)),
    column("fact", "its_fingerprint", sources("held_out", fingerprint)),
    column("fact", "its_samples", (lineage) => dataOf(lineage, "held_out")?.samples),
  ];
}

/**
 * The different values that the runs have, without the lack of one.
 * @param {Column} column
 * @param {Run[]} runs
 */
function valuesIn({ pick }, runs) {
  return [...new Set(runs.map((run) => pick(run.lineage)))].filter(
    (value) => value !== undefined && value !== null,
  );
}

/** @param {Column} column @param {Run[]} runs */
function varies({ pick }, runs) {
  return new Set(runs.map((run) => pick(run.lineage) ?? null)).size > 1;
}

/** @param {unknown} a @param {unknown} b */
function compareValues(a, b) {
  return typeof a === "number" && typeof b === "number" ? a - b : compareNames(String(a), String(b));
}

/**
 * The plain values within a JSON value, by their paths.
 * @param {unknown} value
 * @returns {[string, unknown][]}
 */
function flattened(value, path = "") {
  const isList = Array.isArray(value);
  if (
    value === null ||
    typeof value !== "object" ||
    (isList && value.every((item) => typeof item !== "object"))
  )
    return [[path, value]];
  return Object.entries(value).flatMap(([key, item]) =>
    flattened(item, isList ? `${path}[${key}]` : path ? `${path}.${key}` : key),
  );
}
