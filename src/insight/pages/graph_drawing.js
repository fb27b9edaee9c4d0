// Draws layers as boxes, and the layers that are open as frames with a layout of their own.
"use strict";

const BOX = { width: 192, height: 38 };
const FRAME = { title: 28, padding: 14 };
const ROW_GAP = 26;

/**
 * @typedef {Placed & {element: SVGElement}} Drawn
 * @typedef {object} GraphView
 * @property {Set<string>} open
 * @property {string} selected
 * @property {string} search
 * @property {(part: Part) => void} onChoose
 */

/** @param {Part} part */
function subtitleOf(part) {
  const weights = valueCount(weightsOf(part));
  const kind = part.kind !== part.title && part.kind;
  const size = part.children.length > 0 && !(kind && weights) && counted(part.operators.length, "op");
  return [kind, size, weights > 0 && `${formatCount(weights)} values`].filter(Boolean).join(" · ");
}

/** @param {Part} part @param {GraphView} view @param {Child[]} shapes */
function partElement(part, view, ...shapes) {
  const isLayer = part.children.length > 0;
  const isOpen = isLayer && view.open.has(part.id);
  const classes = {
    part: true,
    layer: isLayer,
    open: isOpen,
    input: !isLayer && part.operators[0].isInput,
    fused: !isLayer && part.operators[0].op.startsWith("fused"),
    selected: part.id === view.selected,
    found:
      view.search && (isOpen ? [part] : partsWithin(part)).some((each) => partMatches(each, view.search)),
  };
  return svg(
    "g",
    {
      class: Object.entries(classes)
        .flatMap(([name, isSet]) => (isSet ? name : []))
        .join(" "),
      role: "button",
      tabindex: 0,
      "aria-expanded": isLayer ? isOpen : undefined,
      "data-key": part.id,
      onclick: () => view.onChoose(part),
      onkeydown: (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && view.onChoose(part),
    },
    svg("title", {}, `${part.title}\n${subtitleOf(part)}`),
    shapes,
  );
}

/** @param {Part} part @param {GraphView} view @returns {Drawn} */
function drawBox(part, view) {
  const isNameless = part.kind !== "" && /^[\d.]+$/.test(part.title);
  const title = isNameless ? part.kind : part.title;
  const subtitle = subtitleOf(isNameless ? { ...part, title, kind: `layer ${part.title}` } : part);
  const element = partElement(
    part,
    view,
    svg("rect", { ...BOX, rx: part.operators[0].isInput && part.children.length === 0 ? BOX.height / 2 : 6 }),
    svg("text", { class: "name", x: 14, y: subtitle ? 16 : 23 }, shortened(title, 22)),
    svg("text", { class: "detail", x: 14, y: 30 }, shortened(subtitle, 31)),
    part.children.length > 0 && svg("path", { class: "sign", d: `M${BOX.width - 21} 13h8m-4 -4v8` }),
  );
  return { ...BOX, x: 0, y: 0, element };
}

/**
 * @param {Part} part
 * @param {GraphView} view
 * @param {Set<Operator>} all
 * @param {Map<GraphTensor, Operator[]>} users
 * @returns {Drawn}
 */
function drawFrame(part, view, all, users) {
  const inner = drawContents(part, view, all, users);
  const width = inner.width + 2 * FRAME.padding;
  const height = inner.height + FRAME.title + FRAME.padding;
  const frame = partElement(
    part,
    view,
    svg("rect", { width, height, rx: 8 }),
    svg("text", { class: "name", x: 14, y: 19 }, shortened(part.title, width / 8 - 4)),
    svg("path", { class: "sign", d: `M${width - 21} 15h8` }),
  );
  const contents = svg("g", { transform: `translate(${FRAME.padding} ${FRAME.title})` }, inner.element);
  return { width, height, x: 0, y: 0, element: svg("g", {}, frame, contents) };
}

/**
 * Where values enter or leave an open layer.
 * @returns {Drawn}
 */
function drawPort() {
  return { width: 6, height: 6, x: 0, y: 0, element: svg("circle", { class: "port", cx: 3, cy: 3, r: 3 }) };
}

/**
 * @param {Part} layer
 * @param {GraphView} view
 * @param {Set<Operator>} all the operators that are shown
 * @param {Map<GraphTensor, Operator[]>} users those that read each tensor
 */
function drawContents(layer, view, all, users) {
  /** @type {Map<Operator, Drawn>} */
  const homes = new Map();
  const boxes = layer.children.map((child) => {
    const drawn =
      child.children.length > 0 && view.open.has(child.id)
        ? drawFrame(child, view, all, users)
        : drawBox(child, view);
    for (const operator of child.operators) homes.set(operator, drawn);
    return drawn;
  });

  const [entry, exit] = [drawPort(), drawPort()];
  /** @type {Map<Drawn, Map<Drawn, GraphTensor>>} */
  const flows = new Map();
  /** @param {Drawn} from @param {Drawn} to @param {GraphTensor} tensor */
  const connect = (from, to, tensor) =>
    from !== to && flows.set(from, (flows.get(from) ?? new Map()).set(to, tensor));
  for (const [operator, home] of homes) {
    for (const tensor of operator.inputs)
      if (tensor.maker && all.has(tensor.maker)) connect(homes.get(tensor.maker) ?? entry, home, tensor);
    for (const tensor of operator.outputs)
      if (users.get(tensor)?.some((user) => !homes.has(user))) connect(home, exit, tensor);
  }
  /** @type {Link[]} */
  const links = [...flows].flatMap(([from, targets]) => [...targets.keys()].map((to) => ({ from, to })));
  if (flows.has(entry)) boxes.unshift(entry);
  if (links.some(({ to }) => to === exit)) boxes.push(exit);
  const size = layOut(boxes, links, ROW_GAP);

  const labels = [...flows].map(([from, targets]) => {
    const shapes = new Set([...targets.values()].map(({ shape }) => formatShape(shape)));
    const label = from !== entry && shapes.size === 1 && [...shapes][0];
    return label && svg("text", { class: "shape", x: from.x - 8, y: from.y + from.height + 15 }, label);
  });
  const element = svg(
    "g",
    {},
    links.map(({ path }) => svg("path", { class: "link", d: path })),
    labels,
    boxes.map((box) => svg("g", { transform: `translate(${box.x - box.width / 2} ${box.y})` }, box.element)),
  );
  return { ...size, element };
}

/** @param {Part} root @param {GraphView} view */
function drawGraph(root, view) {
  /** @type {Map<GraphTensor, Operator[]>} */
  const users = new Map(root.operators.flatMap(({ outputs }) => outputs.map((tensor) => [tensor, []])));
  for (const operator of root.operators)
    for (const tensor of operator.inputs) users.get(tensor)?.push(operator);
  const { width, height, element } = drawContents(root, view, new Set(root.operators), users);
  const margin = 20;
  const [fullWidth, fullHeight] = [width + 2 * margin, height + 2 * margin];
  const viewBox = `${-margin} ${-margin} ${fullWidth} ${fullHeight}`;
  return svg(
    "svg",
    { class: "diagram", viewBox, width: fullWidth, height: fullHeight },
    arrowhead(),
    element,
  );
}
