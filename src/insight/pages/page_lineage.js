// Lineage: what went into each run and what came of it, and how two of them differ.
"use strict";

const UNCOMPARED = ["version", "started", "updated"];

/**
 * The key is a column's id, after a "-" if the greatest come first. Runs without a value come last.
 * @param {Run[]} runs
 * @param {Column[]} columns
 */
function sortedRuns(runs, columns) {
  const key = address.get("sort");
  const direction = key.startsWith("-") ? -1 : 1;
  const column = columns.find(({ id }) => id === key.replace(/^-/, ""));
  /** @param {Run} run */
  const valueOf = (run) => (column ? (column.pick(run.lineage) ?? null) : run.title);
  return [...runs].sort((a, b) => {
    const [left, right] = [valueOf(a), valueOf(b)];
    return Number(left === null) - Number(right === null) || direction * compareValues(left, right);
  });
}

/** @param {string} id @param {string} title */
function sortButton(id, title) {
  const key = address.get("sort", "run");
  const arrow = key === id ? " ↑" : key === `-${id}` ? " ↓" : "";
  const onclick = () => address.set("sort", key === `-${id}` ? id : `-${id}`);
  return el("button", { class: arrow ? "sort chosen" : "sort", "data-key": id, onclick }, title, arrow);
}

/** @param {Run[]} runs @param {Column[]} columns @param {string[]} compared */
function lineageTable(runs, columns, compared) {
  const rows = runs.map((run) => {
    const others = compared.filter((name) => name !== run.name);
    const onchange = () =>
      address.set("compare", compared.includes(run.name) ? others : [...others.slice(-1), run.name]);
    const tick = el("input", {
      type: "checkbox",
      checked: compared.includes(run.name),
      "data-key": run.name,
      onchange,
    });
    const cells = columns.map(({ format, pick }) => format(pick(run.lineage)));
    return [
      el("label", {}, tick, run.title),
      stateBadge(run),
      ...cells.map((text) => el("span", { title: text }, shortened(text, 64))),
    ];
  });
  const kinds = columns.map((column) =>
    valuesIn(column, runs).every((value) => typeof value === "number") ? "n" : "t",
  );
  return table(
    [sortButton("run", "run"), "state", ...columns.map(({ id, title }) => sortButton(id, title))],
    rows,
    `tt${kinds.join("")}`,
  );
}

/** @param {Run[]} pair */
function differences(pair) {
  if (pair.length !== 2)
    return panel(
      "Differences",
      el("p", { class: "muted" }, "Tick two runs in the table to see how they differ."),
    );
  const values = pair.map((run) => new Map(flattened(run.lineage)));
  const paths = [...new Set(values.flatMap((each) => [...each.keys()]))].filter(
    (path) => !UNCOMPARED.includes(path),
  );
  const differing = paths.filter(
    (path) => JSON.stringify(values[0].get(path)) !== JSON.stringify(values[1].get(path)),
  );
  const rows = differing.map((path) => {
    const [left, right] = values.map((each) => each.get(path));
    const looksEqual = formatValue(left) === formatValue(right);
    return [path, ...[left, right].map((value) => (looksEqual ? String(value) : formatValue(value)))];
  });
  const title = [
    counted(differing.length, "difference"),
    el("span", { class: "muted" }, ` ${paths.length - differing.length} other values are the same`),
  ];
  return panel(
    title,
    el("div", { class: "differences" }, table(["", ...pair.map((run) => run.title)], rows, "ttt")),
  );
}

/** @param {Run[]} runs @param {Column[]} columns */
function downloadLineage(runs, columns) {
  const rows = runs.map((run) => [run.title, run.state, ...columns.map(({ pick }) => pick(run.lineage))]);
  const lines = [["run", "state", ...columns.map(({ title }) => title)], ...rows].map(csvLine);
  download("lineage.csv", new Blob(lines, { type: "text/csv" }));
}

/** @param {Run[]} runs */
function showCurvesOf(runs) {
  address.set(
    "runs",
    runs.map((run) => run.name),
  );
  address.set("page", "scalars");
}

/** @param {Run[]} runs @param {HTMLElement} tools @param {HTMLElement} body */
function drawLineage(runs, tools, body) {
  const isOfData = address.get("lineage") === "data";
  const known = (isOfData ? dataColumns(runs) : modelColumns(runs)).filter(
    (column) => valuesIn(column, runs).length > 0,
  );
  const showsAll = isOfData || runs.length === 1 || address.get("columns") === "all";
  const columns = known.filter((column) => showsAll || column.role === "result" || varies(column, runs));
  const results = known
    .filter(({ role }) => role === "result")
    .slice(0, 3)
    .reverse();
  const axes = [
    ...known.filter((column) => column.role === "setting" && valuesIn(column, runs).length > 1),
    ...results,
  ];
  const kept = sortedRuns(runsWithinBrushes(axes, runs), columns);
  const newest = catalogue.newestFirst(runs).slice(0, 2).reverse();
  const compared = address.choices.has("compare") ? address.list("compare") : newest.map((run) => run.name);
  const brushed = axes.filter(brushOf);

  fill(
    tools,
    brushed.length > 0 &&
      quietButton(
        "Clear the axes",
        "",
        () => brushed.forEach(({ id }) => address.set(`between:${id}`, null)),
        true,
      ),
    !isOfData &&
      quietButton(
        "All columns",
        "Also those in which the runs agree",
        () => address.set("columns", showsAll ? null : "all"),
        showsAll,
      ),
    quietButton("Curves", "Shows the scalars of the runs in the table", () => showCurvesOf(kept)),
    quietButton("CSV", "Downloads the table", () => downloadLineage(kept, known)),
  );
  const margins = 68;
  const plot =
    axes.length > 1 && runs.length > 1 && parallelCoordinates(axes, runs, kept, body.clientWidth - margins);
  const without = catalogue.runs.filter((run) => !run.lineage).length;
  const remark = [
    kept.length < runs.length && `of ${runs.length}`,
    without > 0 && `and ${without} without lineage`,
  ].filter(Boolean);
  const scrolled = [...body.querySelectorAll(".scrolls")].map(({ scrollLeft, scrollTop }) => [
    scrollLeft,
    scrollTop,
  ]);
  fill(
    body,
    plot &&
      panel(
        ["Settings and results", el("span", { class: "muted" }, " drag along an axis to filter")],
        el("div", { class: "scrolls" }, plot),
      ),
    panel(
      [counted(kept.length, "run"), el("span", { class: "muted" }, ` ${remark.join(", ")}`)],
      el("div", { class: "scrolls lineage" }, lineageTable(kept, columns, compared)),
    ),
    differences(compared.flatMap((name) => runs.filter((run) => run.name === name))),
  );
  body
    .querySelectorAll(".scrolls")
    .forEach((element, i) => element.scrollTo(scrolled[i]?.[0] ?? 0, scrolled[i]?.[1] ?? 0));
}

/** @type {Page} */
const lineagePage = {
  id: "lineage",
  title: "Lineage",
  shows: "all",
  accepts: (run) => Boolean(run.lineage),
  advice: [
    "No lineage yet",
    "Other tools' event files hold none. Each run of headrace train records its recipe, data and results.",
    "headrace train RECIPE --data PATH --out FOLDER",
  ],

  open(toolbar, body) {
    const tools = el("span", { class: "tools" });
    fill(
      toolbar,
      searchBox("lineage-filter", "Filter runs"),
      segmented("lineage", "Subject", { models: "Models", data: "Data" }),
      tools,
    );
    addEventListener("resize", address.onChange);
    return {
      update(all) {
        const runs = all.filter((run) => matches(run.title, address.get("lineage-filter")));
        if (runs.length > 0) drawLineage(runs, tools, body);
        else fill(body, emptyState("No run has that in its name", "Change the filter, or clear it."));
      },
      close: () => removeEventListener("resize", address.onChange),
    };
  },
};
