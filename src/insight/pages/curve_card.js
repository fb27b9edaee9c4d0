// The chart of one tag for the ticked runs, and perhaps of a second tag with it.
"use strict";

const ACROSS = { step: "Step", elapsed: "Elapsed", clock: "Clock" };
const MOST_TOOLTIP_ROWS = 12;

/**
 * @typedef {object} Trace a curve as it is drawn
 * @property {Curve} curve
 * @property {string} colour
 * @property {boolean} isSecond
 * @property {boolean} isSmoothed
 * @property {{x: number, y: number, smooth: number, point: Point}[]} spots
 */

/**
 * By default a hundredth of the curve, so that a curve of a few epochs is left as it is.
 * @param {Curve} curve
 */
function smoothingFor(curve) {
  const asked = Number(address.get("smoothing", "auto"));
  return asked >= 0 && asked < 1 ? asked : Math.min(Math.max(1 - 100 / curve.count, 0), 0.99);
}

/** @param {string} across @param {number[]} range */
function acrossAxis(across, range) {
  if (across === "step") return stepAxis(range);
  const span = range[1] - range[0];
  const unit = span > 3 * 3600 ? 3600 : span > 180 ? 60 : 1;
  /** @type {Intl.DateTimeFormatOptions} */
  const parts = {
    weekday: span > 86400 ? "short" : undefined,
    hour: "2-digit",
    minute: "2-digit",
    second: unit === 1 ? "2-digit" : undefined,
  };
  /** @param {number} seconds */
  const elapsed = (seconds) => `${formatTick(seconds / unit)} ${{ 1: "s", 60: "min", 3600: "h" }[unit]}`;
  const format = across === "clock" ? (/** @type {number} */ time) => formatTime(time, parts) : elapsed;
  const stepSize = span > 3 ? unit : undefined;
  return stepAxis(range, { format, ticks: { stepSize } });
}

class CurveCard {
  /** @param {string} tag @param {() => Run[]} runs */
  constructor(tag, runs) {
    this.tag = tag;
    this.runs = runs;
    this.drawn = "";
    this.isClosed = false;
    /** @type {Map<string, Curve>} */
    this.curves = new Map();
    /** @type {Trace[]} */
    this.traces = [];
    this.hasOwnAxis = false;
    this.plot = new Plot(`The curve of ${tag}`, {
      describe: (x) => this.describe(x),
      zoom: (range) => address.set(this.key("zoom"), range && [this.across, ...range.map(String)]),
      decorate: (chart) => this.markOddValues(chart),
    });
    this.tools = el("span", { class: "tools" });
    this.legend = el("div", { class: "legend" });
    const header = el("header", {}, tagTitle(tag), this.tools);
    this.element = el(
      "section",
      { class: "card curves", "data-tag": tag },
      header,
      this.plot.element,
      this.legend,
    );
  }

  /** @param {string} choice */
  key(choice) {
    return `${choice}:${this.tag}`;
  }

  get across() {
    return address.pick("across", Object.keys(ACROSS));
  }

  get range() {
    const [across, low, high] = address.list(this.key("zoom"));
    return across === this.across && Number(low) < Number(high) ? [Number(low), Number(high)] : null;
  }

  get isLogarithmic() {
    return (address.get("scale") === "log") !== address.list("other-scale").includes(this.tag);
  }

  async update() {
    const second = address.get(this.key("with"));
    const isWide = address.list("wide").includes(this.tag);
    const tags = second && second !== this.tag ? [this.tag, second] : [this.tag];
    const pairs = tags.flatMap((tag) =>
      this.runs()
        .filter((run) => run.tags.scalars.has(tag))
        .map((run) => ({ run, tag })),
    );
    const data = pairs.map(({ run, tag }) => [
      run.name,
      tag,
      run.tags.scalars.get(tag),
      catalogue.colourOf(run),
    ]);
    const wanted = JSON.stringify([
      data,
      isWide,
      this.range,
      this.across,
      this.isLogarithmic,
      address.get("smoothing"),
    ]);
    if (wanted === this.drawn) return;

    const before = this.curves;
    this.curves = new Map(
      pairs.map(({ run, tag }) => {
        const key = `${run.name}\0${tag}`;
        const kept = before.get(key);
        return [key, kept?.run === run ? kept : new Curve(run, tag)];
      }),
    );
    const buckets = pairs.length <= 4 ? 1024 : pairs.length <= 16 ? 512 : 128;
    const curves = [...this.curves.values()];
    await Promise.all(curves.map((curve) => curve.load(buckets, this.across, this.range)));
    if (this.isClosed) return;
    this.element.classList.toggle("full", isWide);
    this.traces = curves.filter((curve) => curve.points.length > 0).map((curve) => this.trace(curve));
    this.drawPlot();
    this.drawTools(second, isWide);
    this.drawLegend();
    this.drawn = wanted;
  }

  /** @param {Curve} curve @returns {Trace} */
  trace(curve) {
    const { across, range } = this;
    const keep = smoothingFor(curve);
    const averages = smoothed(curve.points, keep);
    const spots = curve.points.map((point, i) => ({
      x: curve.position(point, across),
      y: point.value,
      smooth: averages[i],
      point,
    }));
    const [first, last] = range ? curve.around(curve.points, across, range) : [0, spots.length];
    const isSecond = curve.tag !== this.tag;
    const isAlone = this.runs().length === 1;
    const slot = catalogue.colourSlots.get(curve.run.name) ?? 0;
    const colour = isSecond && isAlone ? seriesColour(slot + 1) : catalogue.colourOf(curve.run);
    return { curve, colour, isSecond, isSmoothed: keep > 0, spots: spots.slice(first, last + 1) };
  }

  /** Two tags share an axis unless one of them would then be flat. */
  needsOwnAxis() {
    const [first, second] = [false, true].map((isSecond) =>
      extent(
        this.traces
          .filter((trace) => trace.isSecond === isSecond)
          .flatMap(({ spots }) => spots.map(({ y }) => y)),
      ),
    );
    const sizes = [first, second].map(([least, greatest]) => Math.max(Math.abs(least), Math.abs(greatest)));
    return sizes.every(Number.isFinite) && Math.max(...sizes) > 10 * Math.min(...sizes);
  }

  /** @param {Trace} trace */
  scaleOf(trace) {
    return trace.isSecond && this.hasOwnAxis ? "second" : "y";
  }

  drawPlot() {
    const { isLogarithmic } = this;
    this.hasOwnAxis = this.needsOwnAxis();
    /** @param {number} y */
    const drawable = (y) => (Number.isFinite(y) && (y > 0 || !isLogarithmic) ? y : NaN);
    const [front, back] = [/** @type {object[]} */ ([]), /** @type {object[]} */ ([])];
    for (const trace of this.traces) {
      const yAxisID = this.scaleOf(trace);
      const style = { yAxisID, borderDash: trace.isSecond ? [5, 3] : [] };
      const raw = trace.spots.map(({ x, y }) => ({ x, y: drawable(y) }));
      if (!trace.isSmoothed) {
        front.push(lineOf(raw, trace.colour, { ...style, borderWidth: raw.length > 500 ? 1 : 1.75 }));
        continue;
      }
      const averaged = trace.spots.filter(({ smooth }) => !Number.isNaN(smooth));
      front.push(
        lineOf(
          averaged.map(({ x, smooth }) => ({ x, y: drawable(smooth) })),
          trace.colour,
          { ...style, pointRadius: 0 },
        ),
      );
      back.push(
        lineOf(raw, translucent(trace.colour, this.traces.length > 2 ? 0.17 : 0.35), {
          yAxisID,
          borderWidth: 1,
        }),
      );
    }
    const kind = isLogarithmic
      ? { type: "logarithmic", bounds: "data", afterBuildTicks: thinLogTicks, ticks: { maxTicksLimit: 12 } }
      : {};
    const range = this.range ?? extent(this.traces.flatMap(({ spots }) => spots.map(({ x }) => x)));
    const second = this.hasOwnAxis && {
      second: axis({ ...kind, position: "right", grid: { display: false } }),
    };
    this.plot.draw([...front, ...back], { x: acrossAxis(this.across, range), y: axis(kind), ...second });
  }

  /**
   * A triangle at the top for each value that is not finite.
   * @param {any} chart
   */
  markOddValues({ ctx, scales, chartArea }) {
    for (const { spots, colour } of this.traces) {
      ctx.fillStyle = colour;
      for (const { x } of spots.filter(({ y }) => !Number.isFinite(y))) {
        const pixel = scales.x.getPixelForValue(x);
        if (pixel < chartArea.left || pixel > chartArea.right + 1) continue;
        ctx.fill(new Path2D(`M${pixel - 4} ${chartArea.top - 4}h8l-4 7z`));
      }
    }
  }

  /** @param {string} second @param {boolean} isWide */
  drawTools(second, isWide) {
    if (this.tools.querySelector("select:focus") && this.tools.querySelector("select")?.value === second)
      return;
    const choice = el("select", {
      class: "quiet",
      "data-key": "with",
      title: "Draws a second tag in this chart",
    });
    /** @param {string[]} tags */
    const offer = (tags) =>
      fill(
        choice,
        el("option", { value: "" }, second ? "Alone" : "With…"),
        tags.map((tag) => el("option", { value: tag, selected: tag === second }, tag)),
      );
    offer(second ? [second] : []);
    choice.addEventListener("focus", () => offer(scalarTags(this.runs()).filter((tag) => tag !== this.tag)));
    choice.addEventListener("change", () => address.set(this.key("with"), choice.value || null));
    fill(
      this.tools,
      this.range &&
        quietButton("Zoom out", "Or double-click the chart", () => address.set(this.key("zoom"), null), true),
      choice,
      quietButton(
        "Log",
        "A logarithmic scale",
        () => address.toggle("other-scale", this.tag),
        this.isLogarithmic,
      ),
      quietButton("Wide", "Takes the page's width", () => address.toggle("wide", this.tag), isWide),
      quietButton("CSV", "Downloads the values, unsmoothed", () =>
        this.downloadCsv().catch((error) => this.legend.append(failureNote(error))),
      ),
    );
  }

  /** @param {Trace} trace */
  label(trace) {
    const { run, tag } = trace.curve;
    const side = this.scaleOf(trace) === "second" ? ", right" : "";
    const which =
      this.traces.some(({ isSecond }) => isSecond) && el("span", { class: "muted" }, ` ${tag}${side}`);
    return [swatch(trace.colour, trace.isSecond), run.title, which];
  }

  drawLegend() {
    const rows = this.traces.map((trace) => {
      const { outline } = trace.curve;
      const last = outline[outline.length - 1];
      const bounds = extent(outline.map(({ value }) => value)).map((value) =>
        Number.isFinite(value) ? value : null,
      );
      return [this.label(trace), ...[last.value, ...bounds, last.step].map((value) => formatNumber(value))];
    });
    const remarks = this.traces.flatMap(({ curve }) => {
      const odd = curve.outline.find(({ value }) => !Number.isFinite(value));
      return odd ? [`${curve.run.title} first has ${odd.value} at step ${formatNumber(odd.step)}.`] : [];
    });
    if (this.isLogarithmic && this.traces.some(({ spots }) => spots.some(({ y }) => y <= 0)))
      remarks.push("A logarithmic scale leaves out zero and what is below.");
    fill(
      this.legend,
      table(["Run", "Last", "Min", "Max", "Step"], rows, "wnnnn"),
      remarks.map((remark) => el("p", { class: "remark" }, remark)),
    );
  }

  /** @param {number} x */
  describe(x) {
    const hits = this.traces.map((trace) => {
      const spot = nearest(trace.spots, (each) => each.x, x);
      const averaged = trace.spots.filter(({ smooth }) => !Number.isNaN(smooth));
      const onLine = trace.isSmoothed && averaged.length > 0 ? nearest(averaged, (each) => each.x, x) : null;
      this.plot.mark(onLine ? { x: onLine.x, y: onLine.smooth } : spot, trace.colour, this.scaleOf(trace));
      return { trace, point: spot.point, smooth: onLine?.smooth };
    });
    hits.sort((a, b) => (b.smooth ?? b.point.value) - (a.smooth ?? a.point.value));
    const rows = hits
      .slice(0, MOST_TOOLTIP_ROWS)
      .map(({ trace, point, smooth }) => [
        this.label(trace),
        formatNumber(point.value, 5),
        formatNumber(smooth, 5),
        formatNumber(point.step),
        formatDuration(trace.curve.position(point, "elapsed")),
      ]);
    const more =
      hits.length > rows.length && el("p", { class: "muted" }, `and ${hits.length - rows.length} lower`);
    return [table(["Run", "Value", "Smoothed", "Step", "Elapsed"], rows, "tnnnn"), more];
  }

  async downloadCsv() {
    const parts = [csvLine(["run", "tag", "step", "time", "value"])];
    for (const { curve } of this.traces) parts.push(...(await curve.csv()));
    const isPartial = isReport() && this.traces.some(({ curve }) => curve.isReduced);
    download(`${this.tag}${isPartial ? ".reduced" : ""}.csv`, new Blob(parts, { type: "text/csv" }));
  }

  close() {
    this.isClosed = true;
    this.plot.close();
  }
}
