// The pipeline as boxes: the stages that order the rows, each column's transforms, the queue and the trainer.
"use strict";

const STAGE_WIDTH = 264;

/** @typedef {Placed & {element: SVGElement}} StageBox */

/**
 * @param {string[]} titles a line each
 * @param {string} detail
 * @param {{share?: number, isLimit?: boolean}} looks
 * @returns {StageBox}
 */
function stageBox(titles, detail, { share, isLimit = false } = {}) {
  const lineHeight = 16;
  const detailTop = 19 + titles.length * lineHeight;
  const height = detailTop + (share === undefined ? 10 : 21);
  const bar = { x: 14, y: detailTop + 7, height: 4, rx: 2 };
  const barWidth = STAGE_WIDTH - 2 * bar.x;
  const element = svg(
    "g",
    { class: isLimit ? "part limit" : "part" },
    svg("title", {}, [...titles, detail].join("\n")),
    svg("rect", { width: STAGE_WIDTH, height, rx: 6 }),
    titles.map((title, i) =>
      svg("text", { class: "name", x: 14, y: 19 + i * lineHeight }, shortened(title, 32)),
    ),
    svg("text", { class: "detail", x: 14, y: detailTop }, shortened(detail, 44)),
    share !== undefined && [
      svg("rect", { ...bar, class: "track", width: barWidth }),
      svg("rect", { ...bar, class: "share", width: barWidth * Math.min(share || 0, 1) }),
    ],
    isLimit && [
      svg("rect", { class: "flag", x: STAGE_WIDTH - 84, y: -9, width: 76, height: 17, rx: 8.5 }),
      svg("text", { class: "flag", x: STAGE_WIDTH - 46, y: 3 }, "bottleneck"),
    ],
  );
  return { width: STAGE_WIDTH, height, x: 0, y: 0, element };
}

/**
 * Of the time that the consumer spent in all.
 * @param {Doc} statistics
 */
function waitingShare({ consumer }) {
  return consumer.waiting_seconds / (consumer.waiting_seconds + consumer.between_calls_seconds);
}

/** @param {Doc[]} steps */
function secondsOf(steps) {
  return sum(steps.map(({ seconds }) => seconds));
}

class PipelineDiagram {
  /** @param {Doc} statistics */
  constructor(statistics) {
    this.statistics = statistics;
    /**
     * The steps that have no box yet.
     * @type {Map<string, Doc>}
     */
    this.unplaced = new Map(statistics.steps.map((/** @type {Doc} */ step) => [step.name, step]));
    /** @type {StageBox[]} */
    this.boxes = [];
    /** @type {Link[]} */
    this.links = [];
  }

  /** @param {StageBox} box @param {StageBox[]} inputs */
  add(box, inputs) {
    if (!this.boxes.includes(box)) this.boxes.push(box);
    for (const from of inputs)
      if (from !== box && !this.links.some((link) => link.from === from && link.to === box))
        this.links.push({ from, to: box });
    return box;
  }

  /**
   * A box for some steps' work.
   * @param {string[]} titles
   * @param {string[]} names
   */
  workBox(titles, names) {
    const { samples, steps: all, verdict } = this.statistics;
    const steps = names.flatMap((name) => this.unplaced.get(name) ?? []);
    for (const name of names) this.unplaced.delete(name);
    const seconds = secondsOf(steps);
    const share = seconds / secondsOf(all);
    const rate =
      seconds > 0
        ? `${formatCount(Math.round(samples / seconds))}/s a thread · ${formatShare(share)} of the work`
        : "too quick to time";
    return stageBox(titles, rate, {
      share,
      isLimit: verdict.limit !== "consumer" && names.includes(verdict.step),
    });
  }

  /** @param {Doc} stage of the plan's order @param {string} unit what it counts */
  orderBox({ op, step, count, access }, unit) {
    const length = typeof count === "number" ? `${formatNumber(count)} ${unit}` : `${count} length`;
    return this.unplaced.has(step)
      ? this.workBox([`${op}, ${length}`], [step])
      : stageBox([op], `${length} · ${access}`);
  }

  /** @param {StageBox} rows where the rows come from @returns {StageBox[]} the last box of each column */
  addColumns(rows) {
    /** @type {Map<string, StageBox>} */
    const byStep = new Map();
    const ends = this.statistics.plan.columns.map((/** @type {Doc} */ column) => {
      let last = rows;
      for (const name of column.steps) {
        if (this.unplaced.has(name)) byStep.set(name, this.workBox(name.split(/ (?=\+ )/), [name]));
        const box = byStep.get(name);
        if (box) last = this.add(box, [last]);
      }
      return last;
    });
    const worked = ends.filter((/** @type {StageBox} */ box) => box !== rows);
    return worked.length > 0 ? worked : [rows];
  }

  draw() {
    const { plan, queue, verdict, samples_per_second: rate } = this.statistics;
    /** @type {Doc[]} */
    const order = plan.order;
    const firstBatch = order.findIndex(({ op }) => /batch|bucket/.test(op));
    const ofRows = firstBatch < 0 ? order : order.slice(0, firstBatch);
    /** @type {StageBox[]} */
    const stages = [];
    for (const stage of ofRows)
      stages.push(
        this.add(
          this.orderBox(stage, "rows"),
          stage.inputs.map((/** @type {number} */ i) => stages[i]),
        ),
      );
    let ends = this.addColumns(stages[stages.length - 1]);
    for (const stage of order.slice(ofRows.length)) ends = [this.add(this.orderBox(stage, "batches"), ends)];
    if (this.unplaced.size > 0)
      ends = [this.add(this.workBox(["the engine's own work"], [...this.unplaced.keys()]), ends)];

    const filling = `${queue.mean_ready.toFixed(1)} of ${queue.depth} ready on average`;
    const queueBox = this.add(
      stageBox(["queue"], filling, {
        share: queue.mean_ready / queue.depth,
        isLimit: verdict.limit === "queue",
      }),
      ends,
    );
    const taking = `${formatCount(Math.round(rate))} samples/s · waits ${formatShare(waitingShare(this.statistics))}`;
    this.add(stageBox(["trainer"], taking, { isLimit: verdict.limit === "consumer" }), [queueBox]);

    const { width, height } = layOut(this.boxes, this.links, 20);
    const margin = 10;
    const size = { width: width + 2 * margin, height: height + 2 * margin };
    return svg(
      "svg",
      { class: "diagram", viewBox: `${-margin} ${-margin} ${size.width} ${size.height}`, ...size },
      arrowhead(),
      this.links.map(({ path }) => svg("path", { class: "link", d: path })),
      this.boxes.map((box) =>
        svg("g", { transform: `translate(${box.x - box.width / 2} ${box.y})` }, box.element),
      ),
    );
  }
}
