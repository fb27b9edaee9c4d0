// Profile: where a step's time and the run's memory go.
"use strict";

const STEP_PARTS = {
  waiting: "Waiting for data",
  forward: "Forward",
  backward: "Backward",
  communication: "Communication",
  update: "Update",
  other: "Other",
};
const MEMORY_PARTS = {
  weights_bytes: "Weights",
  optimizer_bytes: "Optimizer",
  activations_bytes: "Activations",
  pipeline_bytes: "Pipeline",
  peak_resident_bytes: "The process, at its peak",
};
const GROUPINGS = { op: "Operator", layer: "Layer", both: "Both" };
const MOST_OPERATOR_ROWS = 200;

/** @param {string} phase */
function phaseColour(phase) {
  const slot = new Map([
    ["waiting", 3],
    ["forward", 0],
    ["backward", 1],
    ["communication", 4],
    ["update", 2],
  ]).get(phase);
  return slot === undefined ? themeColour("faint") : seriesColour(slot);
}

/** @param {[string, number][]} parts seconds by phase @param {number} whole the seconds of the full width */
function phaseBar(parts, whole) {
  const pieces = parts.map(([phase, seconds]) =>
    el("i", {
      title: `${phase}: ${formatDuration(seconds)}`,
      style: { width: `${(100 * seconds) / whole}%`, background: phaseColour(phase) },
    }),
  );
  return el("span", { class: "bar" }, pieces);
}

/** @param {Doc} profile */
function stepSplit({ seconds, batches }) {
  const parts = Object.entries(STEP_PARTS).filter(([phase]) => typeof seconds[phase] === "number");
  const figures = parts.map(([phase, title]) =>
    el(
      "div",
      { class: "tile", "data-phase": phase },
      el("dt", {}, swatch(phaseColour(phase)), title),
      el("dd", {}, formatDuration(seconds[phase])),
      el("dd", { class: "muted" }, formatShare(seconds[phase] / seconds.total)),
    ),
  );
  const title = [
    `A step takes ${formatDuration(seconds.total)}`,
    el("span", { class: "muted" }, ` on average over ${formatNumber(batches)}`),
  ];
  const bar = phaseBar(
    parts.map(([phase]) => [phase, seconds[phase]]),
    seconds.total,
  );
  return panel(title, el("div", { class: "split" }, bar, el("dl", { class: "tiles" }, figures)));
}

/** @param {Doc[]} operators @param {string} grouping */
function groupOperators(operators, grouping) {
  /** @type {Map<string, {name: string, calls: number, seconds: number, phases: Map<string, number>}>} */
  const groups = new Map();
  for (const { op, scope, phase, calls, seconds } of operators) {
    const layer = splitScope(scope).path || "(no layer)";
    const name = grouping === "op" ? op : grouping === "layer" ? layer : `${layer}: ${op}`;
    const group = groups.get(name) ?? { name, calls: 0, seconds: 0, phases: new Map() };
    groups.set(name, group);
    group.calls += calls;
    group.seconds += seconds;
    group.phases.set(phase, (group.phases.get(phase) ?? 0) + seconds);
  }
  return [...groups.values()].sort((a, b) => b.seconds - a.seconds);
}

/** @param {Doc} profile */
function operatorPanel({ operators = [], timed_batches: timed }) {
  if (operators.length === 0)
    return panel(
      "Time by operator",
      el(
        "p",
        { class: "muted" },
        "Only compiled steps have their operators timed. Train with headrace train, without --eager.",
      ),
    );
  const grouping = address.pick("group", Object.keys(GROUPINGS));
  const groups = groupOperators(operators, grouping);
  const total = secondsOf(groups);
  const found = groups.filter(({ name }) => matches(name, address.get("operators")));
  const rows = found
    .slice(0, MOST_OPERATOR_ROWS)
    .map(({ name, calls, seconds, phases }) => [
      el("span", { title: name }, name),
      formatValue(calls),
      formatDuration(seconds),
      [formatShare(seconds / total), phaseBar([...phases].sort().reverse(), groups[0].seconds)],
    ]);
  const title = [
    `Time by ${grouping === "layer" ? "layer" : "operator"}`,
    el("span", { class: "muted" }, ` in a step, from ${timed} that were timed`),
  ];
  const rest =
    found.length > rows.length &&
    el(
      "p",
      { class: "muted" },
      `${found.length - rows.length} quicker ones are left out; filter to find them.`,
    );
  return panel(title, table(["Name", "Calls", "Time", "Share"], rows, "wnnn"), rest);
}

/** @param {Doc} profile */
function memoryPanel({ memory = {} }) {
  const parts = Object.entries(MEMORY_PARTS).filter(([key]) => typeof memory[key] === "number");
  const [, largest] = extent(parts.map(([key]) => memory[key]));
  return panel(
    "Memory",
    table(
      [],
      parts.map(([key, title]) => [title, [formatBytes(memory[key]), shareBar(memory[key] / largest)]]),
      "wn",
    ),
  );
}

/** @type {Page} */
const profilePage = {
  id: "profile",
  title: "Profile",
  shows: "one",
  accepts: (run) => run.stamps.has("profile.json"),
  advice: [
    "No profile yet",
    "Training records one from its second step on.",
    "headrace train RECIPE --data PATH --out FOLDER",
  ],

  open(toolbar, body) {
    const trace = el("span", { class: "tools" });
    fill(
      toolbar,
      searchBox("operators", "Filter operators"),
      segmented("group", "Grouping", GROUPINGS),
      trace,
    );
    return {
      async update([run]) {
        const profile = await run.document("profile.json");
        const save = () =>
          ask("document", { run: run.name, name: "trace.json" })
            .then(async (response) => download(`${run.title}.trace.json`, await response.blob()))
            .catch((error) => body.prepend(failureNote(error)));
        const button = el(
          "button",
          { title: "Chrome trace events, which Perfetto opens", "data-key": "trace", onclick: save },
          "Download the trace",
        );
        fill(trace, run.stamps.has("trace.json") && button);
        if (!profile.seconds)
          return fill(
            body,
            emptyState(
              "No step has been timed",
              "The profile starts with the second step, so train for longer.",
            ),
          );
        fill(
          body,
          stepSplit(profile),
          el("div", { class: "columns reversed" }, operatorPanel(profile), memoryPanel(profile)),
        );
      },
    };
  },
};
