// Asking for data: from the server, or from the lines that src/insight/report.c puts into a report.
"use strict";

/** @typedef {{run?: string, name?: string, from?: number | string, to?: number, most?: number}} Question */

/** @type {Map<string, string[]> | undefined} */
let reportLines;

function isReport() {
  return document.getElementById("answers") !== null;
}

/** @param {string} text */
function fromBase64(text) {
  const characters = atob(text);
  return new Uint8Array(characters.length).map((_, index) => characters.charCodeAt(index));
}

function readReport() {
  const lines = (byId("answers").textContent ?? "").trim().split(/\r?\n/);
  const entries = lines.map((line) => line.split(" "));
  return new Map(entries.map(([key, ...answer]) => [new TextDecoder().decode(fromBase64(key)), answer]));
}

/** @param {string} route @param {Question} question */
async function askReport(route, { run = "", name = "", from, to }) {
  reportLines ??= readReport();
  const line = reportLines.get([route, run, name, route === "picture" ? `${from} ${to}` : "", ""].join("\0"));
  if (!line) throw new Error("this report does not hold it");
  const packed = /** @type {ReadableStream} */ (new Response(fromBase64(line[1])).body);
  return new Response(packed.pipeThrough(new DecompressionStream("deflate")), {
    status: line[0] === "ok" ? 200 : 500,
  });
}

/** @param {string} route @param {Question} question */
async function ask(route, question = {}) {
  const query = new URLSearchParams(Object.entries(question).map(([key, value]) => [key, String(value)]));
  const response = await (isReport() ? askReport(route, question) : fetch(`api/${route}?${query}`));
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {string} route @param {Question} question @returns {Promise<Doc>} */
async function askJson(route, question = {}) {
  return (await ask(route, question)).json();
}

/** @param {string} route @param {Question} question */
async function askPicture(route, question) {
  const bytes = await (await ask(route, question)).blob();
  return createImageBitmap(bytes).catch(() => Promise.reject(new Error("the picture cannot be decoded")));
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
