// Distributions: how each parameter's values spread over time, and their histogram at one step.
"use strict";

/** @typedef {{step: number, count: number, mean: number, deviation: number, quantiles: number[], bins: number[]}} Spread */

const QUANTILE_NAMES = ["Min", "7%", "16%", "31%", "Median", "69%", "84%", "93%", "Max"];

/** @param {number} value */
function formatRounded(value) {
  return formatNumber(Number(value), 3);
}

/**
 * The bins as bars beside the chart, on its vertical scale.
 * @param {any} chart
 * @param {Spread} spread
 * @param {string} colour
 */
function drawBins({ ctx, scales, chartArea, width }, { bins, quantiles, step }, colour) {
  const [bottom, top] = [quantiles[0], quantiles[quantiles.length - 1]].map((value) =>
    scales.y.getPixelForValue(value),
  );
  const height = (bottom - top) / bins.length;
  const left = chartArea.right + 14;
  const tallest = Math.max(...bins);
  ctx.fillStyle = translucent(colour, 0.75);
  bins.forEach((count, i) => {
    const length = count > 0 ? Math.max(((width - left) * count) / tallest, 1) : 0;
    ctx.fillRect(left, bottom - (i + 1) * height, length, Math.max(height - 0.6, 1.5));
  });
  ctx.fillStyle = themeColour("muted");
  ctx.fillRect(scales.x.getPixelForValue(step) - 0.5, chartArea.top, 1, chartArea.height);
}

class DistributionCard {
  /** @param {Run} run @param {string} tag */
  constructor(run, tag) {
    this.run = run;
    this.tag = tag;
    this.colour = seriesColour(tag.startsWith("gradients/") ? 1 : 0);
    this.drawn = "";
    this.isClosed = false;
    /** @type {Spread[]} */
    this.spreads = [];
    /** @type {Spread | undefined} */
    this.chosen = undefined;
    this.plot = new Plot(`The distribution of ${tag}`, {
      describe: (step) => this.describe(step),
      decorate: (chart) => this.chosen && drawBins(chart, this.chosen, this.colour),
    });
    this.legend = el("div", { class: "legend" });
    this.element = el(
      "section",
      { class: "card spread", "data-tag": tag },
      el("header", {}, tagTitle(tag)),
      this.plot.element,
      this.legend,
    );
  }

  async update() {
    const wanted = this.run.tags.histograms.get(this.tag) ?? "";
    if (wanted === this.drawn) return;
    const answer = await askJson("histograms", { run: this.run.name, name: this.tag });
    if (this.isClosed) return;
    this.drawn = wanted;
    this.spreads = answer.steps.filter((/** @type {Spread} */ spread) => spread.count > 0);
    this.choose(this.spreads.at(-1));
    this.drawPlot();
    const blank = answer.steps.find((/** @type {Spread} */ spread) => spread.count === 0);
    if (blank)
      this.legend.append(
        el("p", { class: "remark" }, `No value is finite at step ${formatNumber(blank.step)}.`),
      );
  }

  drawPlot() {
    /** @param {number} index */
    const quantile = (index) => this.spreads.map(({ step, quantiles }) => ({ x: step, y: quantiles[index] }));
    const median = 4;
    const datasets = [
      lineOf(quantile(median), this.colour, { pointRadius: this.spreads.length === 1 ? 3 : 0 }),
    ];
    for (let reach = 1; reach <= median; reach++) {
      const style = { borderWidth: 0, pointRadius: 0 };
      const shade = translucent(this.colour, reach === median ? 0.1 : 0.17);
      datasets.push(
        lineOf(quantile(median - reach), shade, { ...style, fill: "+1" }),
        lineOf(quantile(median + reach), shade, style),
      );
    }
    const room = axis({
      position: "right",
      grid: { display: false },
      ticks: { display: false },
      afterFit: (/** @type {any} */ scale) => (scale.width = scale.chart.width / 5),
    });
    this.plot.draw(datasets, { x: stepAxis(extent(this.spreads.map(({ step }) => step))), y: axis(), room });
  }

  /** @param {Spread | undefined} spread */
  choose(spread) {
    this.chosen = spread;
    if (!spread) return fill(this.legend);
    const { step, count, mean, deviation, quantiles } = spread;
    const figures = [mean, deviation, quantiles[0], quantiles[quantiles.length - 1]].map(formatRounded);
    const row = [formatNumber(step), formatCount(count), ...figures];
    fill(this.legend, table(["Step", "Values", "Mean", "Deviation", "Min", "Max"], [row], "tnnnnn"));
  }

  /** @param {number} step */
  describe(step) {
    if (this.spreads.length === 0) return null;
    const spread = nearest(this.spreads, (each) => each.step, step);
    if (spread !== this.chosen) {
      this.choose(spread);
      this.plot.chart.draw();
    }
    const rows = spread.quantiles.map((value, i) => [QUANTILE_NAMES[i], formatRounded(value)]);
    return table(["Step", formatNumber(spread.step)], rows.reverse(), "tn");
  }

  close() {
    this.isClosed = true;
    this.plot.close();
  }
}

/**
 * In the order of logging, with each gradient after its weights.
 * @param {Run} run
 */
function histogramTags(run) {
  const all = run.tags.histograms;
  const pairs = [...all.keys()].flatMap((tag) => {
    const name = /^(weights|gradients)\/(.*)$/s.exec(tag)?.[2];
    return name === undefined ? [tag] : [`weights/${name}`, `gradients/${name}`];
  });
  return [...new Set(pairs)].filter((tag) => all.has(tag));
}

/** @type {Page} */
const distributionsPage = {
  id: "distributions",
  title: "Distributions",
  shows: "one",
  accepts: (run) => run.tags.histograms.size > 0,
  advice: [
    "No distributions yet",
    "Training records its weights and gradients on sampled steps. A loop of your own logs histograms to a recorder.",
    "",
  ],

  open(toolbar, body) {
    const hint = "Bands hold the middle 38%, 68% and 87% of the values. Point at a step for its histogram.";
    fill(toolbar, searchBox("histograms", "Filter tags"), el("span", { class: "hint" }, hint));
    const grid = new CardGrid();
    const note = el("div");
    fill(body, grid.element, note);
    return {
      update([run]) {
        const tags = histogramTags(run).filter((tag) => matches(tag, address.get("histograms")));
        grid.show(tags, (tag) => new DistributionCard(run, tag));
        fill(note, tags.length === 0 && noTagMatches(address.get("histograms")));
      },
      close: () => grid.close(),
    };
  },
};
