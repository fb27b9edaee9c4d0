// Pipeline: whether the trainer waits for data, and for which step.
"use strict";

/** @type {Record<string, string>} */
const VERDICT_HEADINGS = {
  consumer: "The input keeps up",
  queue: "The queue is too short",
  storage: "Storage is the bottleneck",
  stage: "A stage is the bottleneck",
};

/** @param {string} text */
function asSentence(text) {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

/** @param {Doc} verdict */
function verdictBanner({ limit, text, advice = [] }) {
  const items = advice.map((/** @type {Doc} */ each) =>
    el(
      "li",
      {},
      asSentence(each.text),
      each.gain > 0 && el("b", {}, ` Gain: ${formatNumber(each.gain, 2)}×`),
    ),
  );
  return el(
    "section",
    { class: "card verdict", "data-limit": limit },
    el("h2", {}, VERDICT_HEADINGS[limit] ?? "No verdict yet"),
    el("p", {}, asSentence(text)),
    el("ul", {}, items),
  );
}

/** @param {Doc} statistics */
function pipelineTiles(statistics) {
  const { workers, queue, memory, samples, seconds } = statistics;
  const busy = workers.busy_seconds / (workers.busy_seconds + workers.idle_seconds);
  return tiles([
    [
      "Samples a second",
      formatNumber(statistics.samples_per_second, 3),
      `${formatNumber(samples)} in ${formatDuration(seconds)}`,
    ],
    ["Trainer waits", formatShare(waitingShare(statistics)), "of its time"],
    [
      "Workers busy",
      formatShare(busy),
      `${counted(workers.threads, "thread")}, ${counted(workers.cores, "core")}`,
    ],
    ["Queue", `${queue.mean_ready.toFixed(1)} of ${queue.depth}`, "ready on average"],
    ["Memory", formatBytes(memory.used_bytes), `of ${formatBytes(memory.budget_bytes)}`],
  ]);
}

/** @param {Doc} statistics */
function stepTable({ steps, samples, verdict }) {
  const total = secondsOf(steps);
  const rows = [...steps]
    .sort((a, b) => b.seconds - a.seconds)
    .map(({ name, seconds, waiting_seconds: waiting, hit_rate: hits }) => [
      el(
        "span",
        { title: name },
        name,
        hits !== undefined && el("span", { class: "muted" }, ` ${formatShare(hits)} hits`),
      ),
      formatDuration(samples > 0 ? seconds / samples : null),
      formatShare(waiting / seconds),
      [
        formatShare(seconds / total),
        shareBar(seconds / total, name === verdict.step ? "var(--alarm)" : undefined),
      ],
    ]);
  return table(["Step", "A sample", "Blocked", "Share of the work"], rows, "wnnn");
}

/**
 * @param {string} title
 * @param {Doc[]} history
 * @param {[string, (entry: Doc) => number][]} lines
 * @param {(value: number) => string} format
 */
function historyChart(title, history, lines, format) {
  const plot = new Plot(title, {
    describe(step) {
      const entry = nearest(history, (each) => each.step, step);
      lines.forEach(([, pick], i) => plot.mark({ x: entry.step, y: pick(entry) }, seriesColour(i)));
      const rows = lines.map(([name, pick], i) => [
        [swatch(seriesColour(i)), name],
        format(Number(pick(entry)?.toPrecision(3))),
      ]);
      return table(["Step", formatNumber(entry.step)], rows, "tn");
    },
  });
  const datasets = lines.map(([, pick], i) =>
    lineOf(
      history.map((entry) => ({ x: entry.step, y: pick(entry) })),
      seriesColour(i),
    ),
  );
  const scales = {
    x: stepAxis(extent(history.map(({ step }) => step))),
    y: axis({ format, beginAtZero: true, ticks: { maxTicksLimit: 4 } }),
  };
  return { element: panel(title, plot.element), plot, draw: () => plot.draw(datasets, scales) };
}

/** @param {Doc[]} history */
function historyCharts(history) {
  if (history.length < 2) return [];
  return [
    historyChart("Samples a second", history, [["Rate", (entry) => entry.samples_per_second]], formatTick),
    historyChart(
      "Trainer waits",
      history,
      [["Waiting", (entry) => 100 * entry.waiting_share]],
      (value) => `${formatTick(value)}%`,
    ),
    historyChart(
      "Queue: ready, and depth",
      history,
      [
        ["Ready", (entry) => entry.mean_ready],
        ["Depth", (entry) => entry.depth],
      ],
      formatTick,
    ),
  ];
}

/** @type {Page} */
const pipelinePage = {
  id: "pipeline",
  title: "Pipeline",
  shows: "one",
  accepts: (run) => run.stamps.has("pipeline.json"),
  advice: [
    "No pipeline statistics yet",
    "Training records them, as does a loop of your own that gives its iterator to a recorder. To measure a pipeline alone:",
    "headrace explain PIPELINE",
  ],

  open(_, body) {
    const hasChanged = changeDetector();
    /** @type {ReturnType<typeof historyCharts>} */
    let charts = [];
    const close = () => charts.forEach(({ plot }) => plot.close());
    return {
      async update([run]) {
        if (!hasChanged(run.stamps.get("pipeline.json"))) return;
        const {
          statistics,
          history = [],
          absent = "it has not yet taken a batch",
        } = await run.document("pipeline.json");
        close();
        if (!statistics)
          return fill(
            body,
            emptyState("This run has no statistics", `The reason: ${absent}.`, "headrace explain PIPELINE"),
          );
        charts = historyCharts(history);
        fill(
          body,
          verdictBanner(statistics.verdict),
          el(
            "div",
            { class: "columns" },
            panel("Stages", new PipelineDiagram(statistics).draw()),
            el(
              "div",
              { class: "stack" },
              pipelineTiles(statistics),
              panel("Steps", stepTable(statistics)),
              charts.length > 0 &&
                el(
                  "div",
                  { class: "history" },
                  charts.map(({ element }) => element),
                ),
            ),
          ),
        );
        for (const chart of charts) chart.draw();
      },
      close,
    };
  },
};
