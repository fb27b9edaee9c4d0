// Lays a directed graph out in rows, from top to bottom. The longest way through it runs straight, and
// shortcuts bend around it, which is how residual networks are drawn on paper.
"use strict";

/**
 * @typedef {{width: number, height: number, x: number, y: number}} Placed x is its middle, and y its top
 * @typedef {{from: Placed, to: Placed, path?: string}} Link
 * @typedef {{box: Placed, isBend: boolean, row: number, above: Slot[], below: Slot[]}} Slot
 */

const COLUMN_GAP = 18;
const MOST_BENDS = 20000;
const SETTLING_ROUNDS = 12;

/**
 * Gives each slot the row below all that lead to it. A cycle is broken where it comes first in the list.
 * @param {Slot[]} slots
 * @param {Slot[][]} pairs
 */
function assignRows(slots, pairs) {
  const waiting = new Map(slots.map((slot) => [slot, 0]));
  const successors = new Map(slots.map((slot) => [slot, /** @type {Slot[]} */ ([])]));
  for (const [from, to] of pairs) {
    successors.get(from)?.push(to);
    waiting.set(to, (waiting.get(to) ?? 0) + 1);
  }
  const ready = slots.filter((slot) => waiting.get(slot) === 0);
  const inputCounts = new Map(waiting);
  const order = [];
  while (waiting.size > 0) {
    const slot = ready.pop() ?? waiting.keys().next().value;
    waiting.delete(slot);
    order.push(slot);
    for (const next of successors.get(slot) ?? []) {
      const count = waiting.get(next);
      if (count === undefined) continue;
      next.row = Math.max(next.row, slot.row + 1);
      waiting.set(next, count - 1);
      if (count === 1) ready.push(next);
    }
  }
  // What is needed only later moves down to its use, unless that makes more links longer than shorter.
  for (const slot of order.reverse()) {
    const uses = (successors.get(slot) ?? []).map((next) => next.row).filter((row) => row > slot.row);
    if (uses.length > 0 && uses.length >= (inputCounts.get(slot) ?? 0)) slot.row = extent(uses)[0] - 1;
  }
}

/**
 * The slots of a link: its ends, and a bend in each row between.
 * @param {Slot[]} pair
 * @param {boolean} bends
 */
function chainOf([from, to], bends) {
  const chain = [from];
  for (let row = from.row + 1; bends && row < to.row; row++)
    chain.push({ box: { width: 0, height: 0, x: 0, y: 0 }, isBend: true, row, above: [], below: [] });
  chain.push(to);
  for (let i = 1; i < chain.length && from.row < to.row; i++) {
    chain[i].above.push(chain[i - 1]);
    chain[i - 1].below.push(chain[i]);
  }
  return chain;
}

/**
 * Where a slot would like to be. Boxes follow boxes, and only bends give way.
 * @param {Slot} slot
 * @param {Slot[]} neighbours
 */
function pullOn(slot, neighbours) {
  const boxes = neighbours.filter((other) => !other.isBend);
  const pulling = slot.isBend || boxes.length === 0 ? neighbours : boxes;
  return pulling.length ? sum(pulling.map((other) => other.box.x)) / pulling.length : slot.box.x;
}

/**
 * Puts a row's slots as near to their wishes as their widths allow, by pooling neighbours that collide.
 * @param {Slot[]} row
 * @param {"above" | "below"} side
 * @param {boolean} mayReorder
 */
function settle(row, side, mayReorder) {
  const wishes = new Map(row.map((slot) => [slot, pullOn(slot, slot[side])]));
  if (mayReorder) row.sort((a, b) => (wishes.get(a) ?? 0) - (wishes.get(b) ?? 0));
  /** @type {{shift: number, weight: number, end: number}[]} */
  const pools = [];
  const offsets = row.map(() => 0);
  row.forEach((slot, i) => {
    const gap = i > 0 && row[i - 1].isBend && slot.isBend ? COLUMN_GAP / 3 : COLUMN_GAP;
    if (i > 0) offsets[i] = offsets[i - 1] + (row[i - 1].box.width + slot.box.width) / 2 + gap;
    const isOnTrunk = slot.above.some((other) => !other.isBend) && slot.below.length > 0;
    const weight = slot.isBend ? 1e-6 : isOnTrunk ? 1 : 1e-3;
    let pool = { shift: (wishes.get(slot) ?? 0) - offsets[i], weight, end: i + 1 };
    for (let last = pools.at(-1); last && last.shift > pool.shift; last = pools.at(-1)) {
      const total = last.weight + pool.weight;
      pool = {
        shift: (last.shift * last.weight + pool.shift * pool.weight) / total,
        weight: total,
        end: pool.end,
      };
      pools.pop();
    }
    pools.push(pool);
  });
  let i = 0;
  for (const { shift, end } of pools) for (; i < end; i++) row[i].box.x = shift + offsets[i];
}

/** @param {Slot[]} chain @param {{top: number, bottom: number}[]} bands of the rows */
function pathThrough(chain, bands) {
  const first = chain[0];
  let [x, y] = [first.box.x, Math.max(bands[first.row].bottom, first.box.y)];
  let path = `M${x} ${first.box.y + first.box.height}V${y}`;
  for (const { box, row, isBend } of chain.slice(1)) {
    const { top, bottom } = bands[row];
    path += `C${x} ${(y + top) / 2} ${box.x} ${(y + top) / 2 - 4} ${box.x} ${top - 4}V${isBend ? bottom : box.y}`;
    [x, y] = [box.x, bottom];
  }
  return path;
}

/**
 * Sets the boxes' positions and the links' paths, with the top left corner at 0, 0.
 * @param {Placed[]} boxes at least one
 * @param {Link[]} links
 * @param {number} rowGap
 */
function layOut(boxes, links, rowGap) {
  /** @type {Map<Placed, Slot>} */
  const slots = new Map(boxes.map((box) => [box, { box, isBend: false, row: 0, above: [], below: [] }]));
  const pairs = links.map(({ from, to }) => /** @type {Slot[]} */ ([slots.get(from), slots.get(to)]));
  assignRows([...slots.values()], pairs);
  const bends = sum(pairs.map(([from, to]) => Math.abs(to.row - from.row))) <= MOST_BENDS;
  const chains = pairs.map((pair) => chainOf(pair, bends));
  const all = [...slots.values(), ...chains.flatMap((chain) => chain.slice(1, -1))];
  /** @type {Slot[][]} */
  const rows = Array.from({ length: extent([0, ...all.map(({ row }) => row)])[1] + 1 }, () => []);
  for (const slot of all) rows[slot.row].push(slot);

  for (let round = 0; round <= SETTLING_ROUNDS; round++) {
    const goesDown = round % 2 === 0;
    for (const row of goesDown ? rows : [...rows].reverse())
      settle(row, goesDown ? "above" : "below", round < SETTLING_ROUNDS / 2);
  }
  const [left, right] = extent(all.flatMap(({ box }) => [box.x - box.width / 2, box.x + box.width / 2]));
  let top = 0;
  const bands = rows.map((row) => {
    const band = { top, bottom: top + extent([0, ...row.map(({ box }) => box.height)])[1] };
    for (const { box } of row) [box.x, box.y] = [Math.round(box.x - left), top];
    top = band.bottom + rowGap;
    return band;
  });
  links.forEach((link, i) => (link.path = pathThrough(chains[i], bands)));
  return { width: Math.ceil(right - left), height: top - rowGap };
}

/** The definition of the arrowhead that diagrams.css puts on links. */
function arrowhead() {
  const shape = {
    id: "arrow",
    viewBox: "0 0 6 6",
    refX: 6,
    refY: 3,
    markerWidth: 5,
    markerHeight: 5,
    orient: "auto",
  };
  return svg("defs", {}, svg("marker", shape, svg("path", { d: "M0 0L6 3L0 6z" })));
}
