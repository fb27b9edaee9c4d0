// Graph: the network folded by layer, as it was built and as it runs.
"use strict";

const GRAPH_TITLES = { built: "As built", compiled: "After fusion" };
const PHASE_TITLES = {
  forward: "Forward",
  backward: "Backward",
  communication: "Communication",
  update: "Update",
};
const MOST_RESULTS = 60;

/** @typedef {{id: string, title: string, operators: Operator[], separator: string}} NamedGraph */

/** @param {Run} run @returns {Promise<NamedGraph[]>} */
async function graphsOf(run) {
  const recording = await run.document("graph.json");
  const recorded = Object.entries(GRAPH_TITLES).filter(([id]) => recording?.[id]?.nodes);
  if (recorded.length > 0)
    return recorded.map(([id, title]) => ({
      id,
      title,
      operators: operatorsOfRecording(recording[id]),
      separator: ".",
    }));
  const operators = operatorsOfEvents(await askJson("graph", { run: run.name }));
  return [{ id: "built", title: "As logged", operators, separator: "/" }];
}

/** @param {string} heading @param {GraphTensor[]} tensors */
function tensorTable(heading, tensors) {
  const most = 40;
  const rows = tensors
    .slice(0, most)
    .map(({ name, shape, dtype, maker }) => [
      name || maker?.op,
      el("span", { title: dtype }, formatShape(shape)),
    ]);
  if (tensors.length > most) rows.push([`and ${tensors.length - most} more`, ""]);
  return tensors.length > 0 && table([heading, "Shape"], rows, "wn");
}

/** @param {Part} part */
function operatorCounts(part) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { op, isInput } of part.operators) if (!isInput) counts.set(op, (counts.get(op) ?? 0) + 1);
  return counts;
}

/** @param {Part} part */
function partDetails(part) {
  const inside = new Set(part.operators);
  const read = part.operators.flatMap(({ inputs }) => inputs);
  const inputs = new Set(
    read.filter((tensor) => !tensor.isWeight && !(tensor.maker && inside.has(tensor.maker))),
  );
  const [first] = part.operators;
  const isOperator = part.children.length === 0;
  const parameters = isOperator ? first.parameters : [];
  const counts = [...operatorCounts(part)].sort((a, b) => b[1] - a[1]);
  return [
    el("h2", {}, part.id.split("#")[0] || part.title),
    el("p", { class: "muted" }, subtitleOf(part) || first.op),
    parameters.length > 0 && facts(parameters.map(([name, value]) => [name, formatValue(value)])),
    tensorTable("Inputs", [...inputs]),
    tensorTable("Outputs", isOperator ? first.outputs : []),
    tensorTable("Variables", weightsOf(part)),
    !isOperator && table(["Operator", "Count"], counts, "wn"),
  ];
}

/** @param {{title: string, root: Part}[]} shown */
function graphSummary(shown) {
  const counts = shown.map(({ root }) => operatorCounts(root));
  const ops = [...new Set(counts.flatMap((each) => [...each.keys()]))].sort(compareNames);
  const rows = ops.map((op) => [op, ...counts.map((each) => each.get(op) ?? NOTHING)]);
  return [
    el("h2", {}, "Operators"),
    el("p", { class: "muted" }, "Click a layer to open it, or an operator for its details."),
    table(["", ...shown.map(({ title }) => title)], rows, "wnn"),
  ];
}

class GraphBrowser {
  /** @param {HTMLElement} toolbar @param {HTMLElement} body */
  constructor(toolbar, body) {
    this.toolbar = toolbar;
    this.hasNewGraphs = changeDetector();
    this.hasNewView = changeDetector();
    /** @type {NamedGraph[]} */
    this.graphs = [];
    /** @type {string[]} */
    this.open = [];
    this.wantsScroll = true;
    this.stage = el("div", { class: "card stage" });
    this.details = el("div", { class: "card details" });
    fill(body, el("div", { class: "graph" }, this.stage, this.details));
    /** @type {Map<string, GraphPane>} */
    this.panes = new Map();
  }

  get phases() {
    return Object.entries(PHASE_TITLES).filter(([id]) =>
      this.graphs[0].operators.some(({ phase }) => phase === id),
    );
  }

  shownPanes() {
    return [...this.panes.values()].filter(({ element }) => !element.hidden);
  }

  drawToolbar() {
    /** @param {number} factor */
    const zoomBy = (factor) => address.set("graph-zoom", (this.shownPanes()[0].zoom * factor).toFixed(2));
    const fit = () =>
      address.set("graph-zoom", Math.min(...this.shownPanes().map((pane) => pane.zoomToFit())).toFixed(3));
    fill(
      this.toolbar,
      searchBox("find", "Find a layer or operator"),
      this.graphs.length > 1 && segmented("graph", "Graph", { both: "Side by side", ...GRAPH_TITLES }),
      this.phases.length > 1 && segmented("phase", "Phase", Object.fromEntries(this.phases)),
      el(
        "span",
        { class: "tools" },
        quietButton("−", "Zooms out", () => zoomBy(0.8)),
        quietButton("+", "Zooms in", () => zoomBy(1.25)),
        quietButton("Fit", "Shows all of it", fit),
        quietButton("Fold all", "Closes every layer", () => address.set("open", [])),
      ),
    );
  }

  /** @param {string} graph @param {Part} part */
  choose(graph, part) {
    if (part.children.length > 0) address.toggle("open", part.id, this.open);
    address.set("part", [graph, part.id]);
  }

  /** @param {string} graph @param {Part} part */
  reveal(graph, part) {
    const open = new Set(this.open);
    for (let layer = part.parent; layer?.parent; layer = layer.parent) open.add(layer.id);
    this.wantsScroll = true;
    address.set("open", [...open]);
    address.set("part", [graph, part.id]);
  }

  /** @param {{id: string, title: string, root: Part}[]} shown @param {string} search */
  results(shown, search) {
    const found = shown.flatMap(({ id, title, root }) =>
      partsWithin(root)
        .filter((part) => partMatches(part, search))
        .map((part) => ({ id, title, part })),
    );
    const items = found
      .slice(0, MOST_RESULTS)
      .map(({ id, title, part }) =>
        el(
          "button",
          { "data-key": `${id} ${part.id}`, onclick: () => this.reveal(id, part) },
          part.id.split("#")[0] || part.title,
          el("small", {}, [part.kind, shown.length > 1 && title.toLowerCase()].filter(Boolean).join(" · ")),
        ),
      );
    return [el("h2", {}, `${formatNumber(found.length)} found`), el("div", { class: "results" }, items)];
  }

  /** @param {Run[]} runs */
  async update([run]) {
    const version = [run.stamps.get("graph.json"), run.stamps.has("graph.json") || run.graphPlace];
    if (this.hasNewGraphs(version)) {
      this.graphs = await graphsOf(run);
      this.panes = new Map(this.graphs.map(({ id }) => [id, new GraphPane(id)]));
      fill(
        this.stage,
        [...this.panes.values()].map(({ element }) => element),
      );
      this.drawToolbar();
    }
    if (this.hasNewView(version, String(address.choices))) this.draw();
  }

  draw() {
    const phase = address.pick(
      "phase",
      this.phases.map(([id]) => id),
    );
    const which = address.pick("graph", ["both", ...this.graphs.map(({ id }) => id)]);
    const shown = this.graphs
      .filter(({ id }) => which === "both" || id === which)
      .map(({ id, title, operators, separator }) => ({
        id,
        title,
        root: foldIntoLayers(
          operators.filter((operator) => operator.phase === phase),
          separator,
        ),
      }));
    // PyTorch puts nearly everything into one outermost module, which starts open.
    const { children, operators } = shown[0].root;
    const isLogged = this.graphs[0].separator === "/";
    const outermost = children.filter((child) => isLogged && child.operators.length > 0.6 * operators.length);
    this.open = address.choices.has("open") ? address.list("open") : outermost.map(({ id }) => id);

    const [selectedGraph, selected] = address.list("part");
    const search = address.get("find");
    for (const [id, pane] of this.panes) pane.element.hidden = !shown.some((graph) => graph.id === id);
    for (const { id, title, root } of shown) {
      const onChoose = (/** @type {Part} */ part) => this.choose(id, part);
      const view = {
        open: new Set(this.open),
        selected: id === selectedGraph ? selected : "",
        search,
        onChoose,
      };
      const count = counted(sum([...operatorCounts(root).values()]), "operator");
      const heading = [title, el("span", { class: "muted" }, ` ${count}`)];
      this.panes.get(id)?.show(heading, root.children.length > 0 ? drawGraph(root, view) : svg("svg"));
    }
    if (this.wantsScroll)
      this.stage.querySelector(".selected")?.scrollIntoView({ block: "center", inline: "center" });
    this.wantsScroll = false;

    const root = shown.find(({ id }) => id === selectedGraph)?.root;
    const part = root && partsWithin(root).find(({ id }) => id === selected);
    fill(
      this.details,
      search.trim() && this.results(shown, search),
      part ? partDetails(part) : !search.trim() && graphSummary(shown),
    );
  }
}

/** @type {Page} */
const graphPage = {
  id: "graph",
  title: "Graph",
  shows: "one",
  accepts: (run) => run.stamps.has("graph.json") || run.graphPlace !== null,
  advice: [
    "No graph yet",
    "Training records its graph at the first step, unless it runs with --eager. In PyTorch, call add_graph().",
    "",
  ],
  open: (toolbar, body) => new GraphBrowser(toolbar, body),
};
