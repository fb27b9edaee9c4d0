// Scalars: a chart for each tag.
"use strict";

const LEADING_TAGS = ["train/loss", "eval/accuracy", "eval/loss", "eval/", "train/", "epoch/"];

/** @param {Run[]} runs */
function scalarTags(runs) {
  /** @param {string} tag */
  const rank = (tag) =>
    [...LEADING_TAGS, ""].findIndex((lead) => (/(^|\/)$/.test(lead) ? tag.startsWith(lead) : tag === lead));
  const tags = new Set(runs.flatMap((run) => [...run.tags.scalars.keys()]));
  return [...tags].sort((a, b) => rank(a) - rank(b) || compareNames(a, b));
}

function smoothingControl() {
  const input = el("input", { type: "range", min: 0, max: 0.99, step: 0.01, "aria-label": "Smoothing" });
  const output = el("output");
  const auto = quietButton("Auto", "Smooths each curve by its length, and short ones not at all", () =>
    choose(null),
  );
  const draw = () => {
    const asked = address.get("smoothing");
    input.value = asked || "0";
    output.value = asked && input.valueAsNumber.toFixed(2);
    auto.setAttribute("aria-pressed", String(!asked));
  };
  /** @param {string | null} value */
  const choose = (value) => {
    address.set("smoothing", value);
    draw();
  };
  input.addEventListener("input", () => choose(input.value));
  draw();
  return el("span", { class: "slider" }, "Smoothing", auto, input, output);
}

/** @param {string} filter */
function noTagMatches(filter) {
  return emptyState(`No tag has “${filter}” in it`, "Change the filter, or clear it.");
}

/** @type {Page} */
const scalarsPage = {
  id: "scalars",
  title: "Scalars",
  shows: "ticked",
  accepts: (run) => run.tags.scalars.size > 0,
  advice: [
    "No scalars yet",
    "A run writes its first ones within seconds of starting. A loop of your own logs them to a recorder.",
    "",
  ],

  open(toolbar, body) {
    fill(
      toolbar,
      searchBox("tags", "Filter tags"),
      smoothingControl(),
      segmented("across", "Horizontal axis", ACROSS),
      segmented("scale", "Vertical axis", { linear: "Linear", log: "Log" }),
      el("span", { class: "hint" }, "Drag across a chart to zoom"),
    );
    const grid = new CardGrid();
    const note = el("div");
    fill(body, grid.element, note);
    /** @type {Run[]} */
    let shown = [];
    return {
      update(runs) {
        shown = runs;
        const tags = scalarTags(runs).filter((tag) => matches(tag, address.get("tags")));
        grid.show(tags, (tag) => new CurveCard(tag, () => shown));
        fill(note, tags.length === 0 && noTagMatches(address.get("tags")));
      },
      close: () => grid.close(),
    };
  },
};
