// Parallel coordinates: an axis for each column, and a line for each run. Dragging along an axis filters.
"use strict";

const PARALLEL = { height: 230, top: 34, bottom: 24, side: 70, leastGap: 88 };

/** @typedef {{place: (value: unknown) => number, ticks: unknown[]}} AxisScale places go from 0 to 1, upwards */

/** @param {unknown[]} values @returns {AxisScale} */
function scaleFor(values) {
  const sorted = [...values].sort(compareValues);
  if (sorted.length === 1 || !values.every((value) => typeof value === "number")) {
    const place = (/** @type {unknown} */ value) =>
      sorted.length === 1 ? 0.5 : sorted.indexOf(value) / (sorted.length - 1);
    return { place, ticks: sorted };
  }
  const [least, greatest] = extent(/** @type {number[]} */ (values));
  const warp = least > 0 && greatest / least >= 30 ? Math.log : Number;
  return {
    place: (value) => (warp(Number(value)) - warp(least)) / (warp(greatest) - warp(least)),
    ticks: sorted,
  };
}

/**
 * Where a run lies on an axis; NaN if it has no value.
 * @param {Column} column
 * @param {AxisScale} scale
 * @param {Run} run
 */
function placeOn({ pick }, scale, run) {
  return (pick(run.lineage) ?? null) === null ? NaN : scale.place(pick(run.lineage));
}

/** @param {Column} column */
function brushOf({ id }) {
  const range = address.list(`between:${id}`).map(Number);
  return range.length === 2 ? range : null;
}

/** @param {Column[]} axes @param {Run[]} runs */
function runsWithinBrushes(axes, runs) {
  return axes.reduce((kept, axis) => {
    const brush = brushOf(axis);
    const scale = scaleFor(valuesIn(axis, runs));
    return brush
      ? kept.filter((run) => placeOn(axis, scale, run) >= brush[0] && placeOn(axis, scale, run) <= brush[1])
      : kept;
  }, runs);
}

/** @param {number} place */
function heightOf(place) {
  const { height, top, bottom } = PARALLEL;
  return Number.isNaN(place) ? height - 4 : top + (1 - place) * (height - top - bottom);
}

/** @param {Column} column */
function brushArea(column) {
  const shown = svg("rect", { class: "brush", x: -7, width: 14, rx: 3 });
  /** @param {number[]} range */
  const show = ([low, high]) =>
    dress(shown, { y: heightOf(high), height: heightOf(low) - heightOf(high) }, []);
  const area = svg("rect", {
    class: "grip",
    x: -16,
    width: 32,
    y: heightOf(1.06),
    height: heightOf(-0.06) - heightOf(1.06),
  });
  /** @param {PointerEvent} event */
  const placeOf = ({ clientY }) => {
    const { bottom, height } = area.getBoundingClientRect();
    return Math.min(Math.max((bottom - clientY) / height, 0), 1) * 1.12 - 0.06;
  };
  area.addEventListener("pointerdown", (down) => {
    area.setPointerCapture(down.pointerId);
    area.onpointermove = (move) => show(extent([placeOf(down), placeOf(move)]));
    area.onpointerup = (up) => {
      area.onpointermove = null;
      const isClick = Math.abs(up.clientY - down.clientY) < 4;
      address.set(
        `between:${column.id}`,
        isClick ? null : extent([placeOf(down), placeOf(up)]).map((place) => place.toFixed(3)),
      );
    };
  });
  show(brushOf(column) ?? [0, 0]);
  return [shown, area];
}

/**
 * Labels at the runs' own values, as many as have room.
 * @param {Column} column
 * @param {AxisScale} scale
 * @param {number} letters
 */
function axisLabels({ format }, { ticks, place }, letters) {
  const lineHeight = 15;
  const top = heightOf(place(ticks.at(-1)));
  let below = Infinity;
  return ticks.map((value, i) => {
    const y = heightOf(place(value));
    if (i < ticks.length - 1 && (below - y < lineHeight || y - top < lineHeight)) return null;
    below = y;
    return svg(
      "text",
      { class: "tick", x: 7, y: y + 4 },
      shortened(format(value), letters),
      svg("title", {}, format(value)),
    );
  });
}

/**
 * @param {Column[]} axes the last one gives the lines their colour
 * @param {Run[]} runs
 * @param {Run[]} kept those within the brushes
 * @param {number} room in pixels
 */
function parallelCoordinates(axes, runs, kept, room) {
  const { side, leastGap, height } = PARALLEL;
  const gap = Math.max((room - 2 * side) / (axes.length - 1), leastGap);
  const scales = axes.map((axis) => scaleFor(valuesIn(axis, runs)));
  const lines = runs.map((run) => {
    const places = axes.map((axis, i) => placeOn(axis, scales[i], run));
    const curves = places.map(
      (place, i) =>
        `${i ? `S${side + (i - 0.4) * gap} ${heightOf(place)} ` : "M"}${side + i * gap} ${heightOf(place)}`,
    );
    const last = places[places.length - 1];
    const stroke = Number.isNaN(last)
      ? "var(--faint)"
      : `color-mix(in oklch, var(--series-0) ${Math.round(100 * last)}%, var(--series-1))`;
    const rows = axes.map(({ title, format, pick }) => [title, shortened(format(pick(run.lineage)), 60)]);
    return svg("path", {
      class: kept.includes(run) ? "run" : "run dim",
      d: curves.join(""),
      style: { stroke },
      "data-run": run.name,
      onpointermove: (/** @type {PointerEvent} */ event) =>
        showTooltip(event.clientX, event.clientY, table([run.title, ""], rows, "tn")),
      onpointerleave: hideTooltip,
    });
  });
  const drawnAxes = axes.map((axis, i) =>
    svg(
      "g",
      { class: "axis", transform: `translate(${side + i * gap} 0)` },
      svg("line", { y1: heightOf(0), y2: heightOf(1) }),
      svg(
        "text",
        { class: "title", y: 14 },
        shortened(axis.title.replace(/^optimizer\./, ""), Math.min(gap / 6.4, 20)),
        svg("title", {}, axis.title),
      ),
      axisLabels(axis, scales[i], (i + 1 < axes.length ? gap - 16 : side) / 6),
      runs.some((run) => Number.isNaN(placeOn(axis, scales[i], run))) &&
        svg("text", { class: "tick", x: 7, y: height - 1 }, "none"),
      brushArea(axis),
    ),
  );
  return svg(
    "svg",
    { class: "parallel", width: 2 * side + gap * (axes.length - 1), height: height + 2 },
    lines,
    drawnAxes,
  );
}
