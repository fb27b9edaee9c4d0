// One run's values of one tag: an outline of the whole, and the detail of the stretch that is looked at.
"use strict";

/**
 * A logged value. Where the curve is reduced, a point may also stand for `weight` values of this `mean`.
 * @typedef {{index: number, step: number, time: number, value: number, weight: number, mean: number}} Point
 */

/** @param {Doc} answer @returns {Point[]} */
function pointsOf(answer) {
  return answer.points.map((/** @type {number[]} */ [index, step, time, spelt, weight, mean]) => {
    const value = Number(spelt);
    const ownWeight = Number(!answer.is_reduced && Number.isFinite(value));
    return { index, step, time, value, weight: weight ?? ownWeight, mean: mean ?? value };
  });
}

/**
 * An exponential average without a bias towards its start. NaN where a point stands for no values.
 * @param {Point[]} points
 * @param {number} keep the share of the average that outlasts one value
 */
function smoothed(points, keep) {
  let [average, mass] = [0, 0];
  return points.map(({ weight, mean }) => {
    if (weight === 0) return NaN;
    const kept = keep ** weight;
    average = average * kept + mean * (1 - kept);
    mass = mass * kept + (1 - kept);
    return average / mass;
  });
}

class Curve {
  /** @param {Run} run @param {string} tag */
  constructor(run, tag) {
    this.run = run;
    this.tag = tag;
    this.loaded = "";
    this.count = 0;
    this.isReduced = false;
    /** @type {Point[]} */
    this.outline = [];
    /** @type {Point[]} */
    this.points = [];
  }

  /** @param {Question} question */
  ask(question) {
    return askJson("curve", { run: this.run.name, name: this.tag, ...question });
  }

  /** @param {Point} point @param {string} across "step", "elapsed" or "clock" */
  position(point, across) {
    if (across === "step") return point.step;
    return across === "clock" ? point.time : point.time - this.outline[0].time;
  }

  /** @param {number} most buckets @param {string} across @param {number[] | null} range */
  async load(most, across, range) {
    const wanted = `${this.run.tags.scalars.get(this.tag)} ${most}`;
    if (wanted !== this.loaded) {
      const answer = await this.ask({ most });
      this.outline = pointsOf(answer);
      this.count = answer.count;
      this.isReduced = answer.is_reduced;
      this.loaded = wanted;
    }
    let points = this.outline;
    // Each detail narrows down which points are in the range, so a deep zoom may take a few.
    let span = this.count;
    for (let isReduced = this.isReduced; range && isReduced && !isReport(); ) {
      const [first, last] = this.around(points, across, range);
      const [from, to] = [points[first].index, points[last].index + 1];
      if (to - from > span * 0.75) break;
      const answer = await this.ask({ from, to, most });
      points = [...points.slice(0, first), ...pointsOf(answer), ...points.slice(last + 1)];
      [span, isReduced] = [to - from, answer.is_reduced];
    }
    this.points = points;
  }

  /**
   * The first and last of the points that a line through the range needs.
   * @param {Point[]} points
   * @param {string} across
   * @param {number[]} range
   */
  around(points, across, [low, high]) {
    const positions = points.map((point) => this.position(point, across));
    const first = positions.findIndex((x) => x >= low);
    let last = positions.length - 1;
    while (last > 0 && positions[last] > high) last--;
    const start = first < 0 ? last : Math.max(first - 1, 0);
    return [start, Math.max(Math.min(last + 1, points.length - 1), start)];
  }

  /** Lines of CSV with every point; in a report, with those that it holds. */
  async csv() {
    const atOnce = 32768;
    const parts = [];
    for (let from = 0; from < (isReport() ? 1 : this.count); from += atOnce) {
      const points = pointsOf(await this.ask({ from, to: from + atOnce, most: atOnce }));
      parts.push(
        points
          .map(({ step, time, value }) => csvLine([this.run.title, this.tag, step, time, value]))
          .join(""),
      );
    }
    return parts;
  }
}
