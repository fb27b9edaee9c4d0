// A Chart.js chart in our style, with a cursor that the pointer or the arrow keys move, and dragging to zoom.
"use strict";

/**
 * @typedef {object} PlotListeners
 * @property {(x: number) => Child} [describe] what the tooltip says at this x
 * @property {(range: number[] | null) => void} [zoom]
 * @property {(chart: any) => void} [decorate] draws over the data
 */

/** @param {string} colour @param {number} alpha */
function translucent(colour, alpha) {
  return Chart.helpers.color(colour).alpha(alpha).rgbString();
}

/** @param {Record<string, any>} options Chart.js's, with `format` for the labels */
function axis({ format = formatTick, ticks = {}, grid = {}, ...options } = {}) {
  const font = { family: getComputedStyle(document.body).fontFamily, size: 11 };
  return {
    type: "linear",
    grid: { color: themeColour("grid"), drawBorder: false, drawTicks: false, ...grid },
    ticks: {
      color: themeColour("muted"),
      font,
      padding: 8,
      maxRotation: 0,
      maxTicksLimit: 6,
      includeBounds: false,
      callback: (/** @type {number} */ value) => format(value),
      ...ticks,
    },
    ...options,
  };
}

/**
 * An axis that spans just these values.
 * @param {number[]} range
 * @param {Record<string, any>} options
 */
function stepAxis([min, max], options = {}) {
  const bounds = min < max ? { min, max } : { min: min - 1, max: max + 1 };
  return axis({
    ...(Number.isFinite(min) && bounds),
    grid: { display: false },
    ticks: { precision: 0 },
    ...options,
  });
}

/**
 * Ticks at round numbers, where Chart.js would crowd nine into each decade.
 * @param {any} scale
 */
function thinLogTicks(scale) {
  const decades = Math.log10(scale.max / scale.min);
  const leads = decades > 2.5 ? [1] : decades > 0.8 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 6, 8];
  const values = [];
  for (
    let power = Math.floor(Math.log10(scale.min));
    power <= Math.log10(scale.max);
    power += Math.ceil(decades / 6) || 1
  )
    values.push(...leads.map((lead) => Number(`${lead}e${power}`)));
  const within = values.filter((value) => value >= scale.min && value <= scale.max);
  const ends = [scale.min, scale.max].map((value) => Number(value.toPrecision(4)));
  scale.ticks = (within.length > 1 ? within : ends).map((value) => ({ value }));
}

/** @param {{x: number, y: number}[]} data @param {string} colour @param {Record<string, any>} options */
function lineOf(data, colour, options = {}) {
  const pointRadius = data.length <= 30 ? 2.5 : 0;
  return {
    data,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 1.75,
    borderJoinStyle: "round",
    pointRadius,
    pointBorderWidth: 0,
    clip: pointRadius + 1,
    ...options,
  };
}

class Plot {
  /** @param {string} label @param {PlotListeners} listeners */
  constructor(label, listeners = {}) {
    this.listeners = listeners;
    /** @type {any} */
    this.chart = null;
    this.canvas = el("canvas", { role: "img", "aria-label": label });
    this.cursor = el("i", { class: "cursor", hidden: true });
    this.marks = el("div");
    this.element = el("div", { class: "plot", tabindex: 0 }, this.canvas, this.cursor, this.marks);
    /** In pixels: where the cursor is, and where a drag began. */
    this.at = NaN;
    this.dragStart = NaN;
    this.listen();
  }

  listen() {
    const { element, listeners } = this;
    /** @param {PointerEvent} event */
    const follow = (event) =>
      this.moveTo(event.clientX - element.getBoundingClientRect().left, event.clientY);
    element.addEventListener("pointermove", follow);
    element.addEventListener("pointerleave", () => this.hideCursor());
    element.addEventListener("blur", () => this.hideCursor());
    element.addEventListener("keydown", (event) => this.onKey(event));
    if (!listeners.zoom) return;
    element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      follow(event);
      this.dragStart = this.at;
      element.setPointerCapture(event.pointerId);
    });
    element.addEventListener("pointerup", () => this.endDrag());
    element.addEventListener("pointercancel", () => (this.dragStart = NaN));
    element.addEventListener("dblclick", () => listeners.zoom?.(null));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (!this.chart) return;
    const { left, right } = this.chart.chartArea;
    const at = Number.isNaN(this.at) ? right : this.at;
    const stride = ((event.key === "ArrowLeft" ? -1 : 1) * (right - left)) / (event.shiftKey ? 10 : 100);
    if (event.key === "Escape" || event.key === "-") this.listeners.zoom?.(null);
    else if (event.key === "+") this.zoomTo([(left + at) / 2, (at + right) / 2]);
    else if (event.key === "ArrowLeft" || event.key === "ArrowRight")
      this.moveTo(at + stride, this.element.getBoundingClientRect().top);
  }

  /** @param {number} pixel within the plot @param {number} screenY */
  moveTo(pixel, screenY) {
    if (!this.chart) return;
    const { left, right, top, height } = this.chart.chartArea;
    this.at = Math.min(Math.max(pixel, left), right);
    const from = Number.isNaN(this.dragStart) ? this.at : this.dragStart;
    const box = { left: Math.min(from, this.at), width: Math.abs(from - this.at), top, height };
    for (const [side, pixels] of Object.entries(box)) this.cursor.style.setProperty(side, `${pixels}px`);
    this.cursor.hidden = false;
    fill(this.marks);
    const content = this.listeners.describe?.(this.chart.scales.x.getValueForPixel(this.at));
    if (content) showTooltip(this.element.getBoundingClientRect().left + this.at, screenY, content);
  }

  /**
   * Puts a dot on a point, until the cursor moves.
   * @param {{x: number, y: number}} point
   * @param {string} colour
   */
  mark({ x, y }, colour, scale = "y") {
    const { scales, chartArea } = this.chart;
    const [left, top] = [scales.x.getPixelForValue(x), scales[scale].getPixelForValue(y)];
    if (!Number.isFinite(y) || left < chartArea.left - 1 || left > chartArea.right + 1) return;
    this.marks.append(
      el("i", { class: "dot", style: { left: `${left}px`, top: `${top}px`, background: colour } }),
    );
  }

  hideCursor() {
    this.cursor.hidden = true;
    fill(this.marks);
    hideTooltip();
  }

  /** @param {number[]} pixels */
  zoomTo(pixels) {
    this.listeners.zoom?.(extent(pixels.map((pixel) => this.chart.scales.x.getValueForPixel(pixel))));
    this.hideCursor();
  }

  endDrag() {
    const leastPixels = 6;
    if (Math.abs(this.at - this.dragStart) >= leastPixels) this.zoomTo([this.dragStart, this.at]);
    this.dragStart = NaN;
  }

  /** @param {object[]} datasets @param {object} scales */
  draw(datasets, scales) {
    const options = {
      scales,
      animation: false,
      maintainAspectRatio: false,
      events: [],
      layout: { padding: { top: 6 } },
      plugins: { legend: { display: false }, tooltip: { enabled: false } },
    };
    if (this.chart) {
      this.chart.data.datasets = datasets;
      this.chart.options = options;
      this.chart.update();
      return;
    }
    const plugins = [{ id: "decorate", afterDatasetsDraw: this.listeners.decorate }];
    this.chart = new Chart(this.canvas, { type: "line", data: { datasets }, options, plugins });
  }

  close() {
    this.chart?.destroy();
    this.chart = null;
  }
}

/**
 * @template T
 * @param {T[]} items at least one
 * @param {(item: T) => number} position
 * @param {number} x
 */
function nearest(items, position, x) {
  return items.reduce((best, item) =>
    Math.abs(position(item) - x) < Math.abs(position(best) - x) ? item : best,
  );
}
