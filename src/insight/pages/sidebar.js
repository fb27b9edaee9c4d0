// The list of runs: ticks on pages that compare them, and one choice on the others.
"use strict";

class Sidebar {
  constructor() {
    this.hasChanged = changeDetector();
    this.heading = el("header");
    this.list = el("ul", { id: "runs" });
    this.notes = el("div", { id: "notes" });
    fill(byId("sidebar"), this.heading, searchBox("run-filter", "Filter runs"), this.list, this.notes);
  }

  /** @param {Page} page @param {Run[]} shown */
  update(page, shown) {
    byId("sidebar").hidden = page.shows === "all" || catalogue.runs.length === 0;
    const listed = catalogue.runs.filter((run) => matches(run.title, address.get("run-filter")));
    const ticked = page.shows === "ticked" ? catalogue.ticked() : shown;
    const notes = catalogue.runs.flatMap((run) => run.notes.map((note) => `${run.title}: ${note}`));
    notes.unshift(...catalogue.notes);
    const looks = listed.map((run) => [
      run.name,
      run.state,
      run.lineage?.step,
      page.accepts(run),
      ticked.includes(run),
    ]);
    if (!this.hasChanged(page.id, looks, notes, currentTheme())) return;

    const count =
      page.shows === "ticked" ? `${ticked.length} of ${catalogue.runs.length}` : catalogue.runs.length;
    const buttons = page.shows === "ticked" && [
      quietButton("All", "Ticks the runs that are listed", () =>
        address.set(
          "runs",
          listed.map((run) => run.name),
        ),
      ),
      quietButton("None", "Ticks no run", () => address.set("runs", [])),
    ];
    fill(this.heading, el("h2", {}, "Runs ", el("span", { class: "muted" }, count)), buttons);
    fill(
      this.list,
      listed.map((run) => this.row(page, run, ticked.includes(run))),
    );
    fill(
      this.notes,
      notes.map((note) => el("p", {}, note)),
    );
  }

  /** @param {Page} page @param {Run} run @param {boolean} isChosen */
  row(page, run, isChosen) {
    const takesMany = page.shows === "ticked";
    const tick = () =>
      address.toggle(
        "runs",
        run.name,
        catalogue.ticked().map((each) => each.name),
      );
    const input = el("input", {
      type: takesMany ? "checkbox" : "radio",
      name: "run",
      "data-key": run.name,
      checked: isChosen,
      disabled: !page.accepts(run),
      style: takesMany && { color: catalogue.colourOf(run) },
      onchange: takesMany ? tick : () => address.set("run", run.name),
    });
    const { step, steps } = run.lineage ?? {};
    const progress =
      step > 0 && `step ${formatNumber(step)}${steps > step ? ` of ${formatNumber(steps)}` : ""}`;
    const remark = el(
      "small",
      {},
      progress || formatTime(run.modified),
      run.state !== "finished" && stateBadge(run),
    );
    const title = page.accepts(run) ? run.title : `${run.title} has nothing for this page`;
    const alone = () => address.set("runs", [run.name]);
    return el(
      "li",
      {},
      el("label", { title }, input, el("span", { class: "name" }, run.title), remark),
      takesMany && el("button", { class: "quiet", "data-key": `only ${run.name}`, onclick: alone }, "only"),
    );
  }
}
