// A graph of ours or of another tool, as operators within nested layers.
"use strict";

/**
 * @typedef {object} GraphTensor
 * @property {string} name
 * @property {number[] | null} shape
 * @property {string} dtype
 * @property {boolean} isWeight
 * @property {Operator} [maker]
 *
 * @typedef {object} Operator
 * @property {string[]} path its layers, outermost first
 * @property {string} layerKind what the innermost one is, if that is known
 * @property {string} name
 * @property {string} op
 * @property {string} phase
 * @property {boolean} isInput
 * @property {string[]} fused
 * @property {GraphTensor[]} inputs
 * @property {GraphTensor[]} outputs
 * @property {[string, unknown][]} parameters
 *
 * @typedef {object} Part a layer, or one operator
 * @property {string} id
 * @property {string} title
 * @property {string} kind
 * @property {Part | null} parent
 * @property {Part[]} children none for an operator
 * @property {Operator[]} operators all that it holds
 */

/** @param {Partial<Operator>} fields @returns {Operator} */
function newOperator(fields) {
  const blank = {
    path: [],
    layerKind: "",
    name: "",
    op: "",
    phase: "forward",
    isInput: false,
    fused: [],
    inputs: [],
    outputs: [],
    parameters: [],
  };
  const operator = { ...blank, ...fields };
  for (const tensor of operator.outputs) tensor.maker = operator;
  return operator;
}

/**
 * A scope is a layer's path, perhaps followed by ": " and its kind.
 * @param {string} scope
 */
function splitScope(scope) {
  const [path, kind = ""] = String(scope ?? "").split(": ");
  return { path, kind };
}

/**
 * Gathers the labels, and the operators outside all layers that follow from them, into a layer of their own.
 * @param {Operator[]} operators
 * @param {Set<Operator>} loose those of the forward pass that belong to no layer
 */
function foldLoss(operators, loose) {
  const labels = operators.filter(({ isInput, name }) => isInput && name === "label");
  const members = new Set(labels);
  for (const operator of loose)
    if (operator.inputs.some(({ maker }) => maker && members.has(maker))) members.add(operator);
  if (members.size > labels.length) for (const operator of members) operator.path.unshift("loss");
}

/** @param {Doc} graph `built` or `compiled` of graph.json @returns {Operator[]} */
function operatorsOfRecording(graph) {
  /** @type {Map<number, GraphTensor>} */
  const tensors = new Map();
  const operators = [];
  for (const { id, origin, name, dtype, shape, value } of graph.tensors) {
    const tensor = {
      name: name ?? (origin === "constant" ? formatValue(value ?? origin) : ""),
      shape,
      dtype,
      isWeight: origin === "variable",
    };
    tensors.set(id, tensor);
    if (origin === "input")
      operators.push(
        newOperator({ name: tensor.name || "input", op: "input", isInput: true, outputs: [tensor] }),
      );
  }
  /** @param {number[]} ids */
  const find = (ids) => ids.flatMap((id) => tensors.get(id) ?? []);
  const loose = new Set();
  for (const { op, layer, scope, phase, fused = [], inputs, outputs, parameters } of graph.nodes) {
    const { path, kind } = splitScope(scope);
    const operator = newOperator({
      path: (layer || path).split(".").filter(Boolean),
      layerKind: kind,
      name: op,
      op,
      phase,
      fused,
      inputs: find(inputs),
      outputs: find(outputs),
      parameters: Object.entries(parameters ?? {}),
    });
    operators.push(operator);
    if (!kind && phase === "forward") loose.add(operator);
  }
  foldLoss(operators, loose);
  const used = new Set(
    operators.flatMap((operator) => (operator.phase === "forward" ? operator.inputs : [])),
  );
  return operators.filter((operator) => !operator.isInput || used.has(operator.outputs[0]));
}

/**
 * Constants are listed with the operators that use them.
 * @param {Doc} graph a GraphDef
 * @returns {Operator[]}
 */
function operatorsOfEvents(graph) {
  /** @type {Map<string, GraphTensor[]>} */
  const results = new Map();
  for (const { name, op, attributes } of graph.nodes) {
    const shapes = new Map(attributes).get("_output_shapes");
    const known = Array.isArray(shapes) && shapes.length > 0 ? shapes : [null];
    results.set(
      name,
      known.map((shape) => ({ name, shape, dtype: "", isWeight: /^Variable(V2)?$/.test(op) })),
    );
  }
  /** @param {string} input */
  const find = (input) => {
    const [, name, number] = /^(.*?)(?::(\d+))?$/s.exec(input) ?? [];
    const outputs = results.get(input) ?? results.get(name) ?? [];
    return outputs[Number(number ?? 0)] ?? outputs.slice(0, 1);
  };
  /** @type {Doc[]} */
  const drawn = graph.nodes.filter((/** @type {Doc} */ node) => !/^(Const|prim::Constant)$/.test(node.op));
  return drawn.map(({ name, op, inputs, attributes }) =>
    newOperator({
      path: name.split("/").slice(0, -1),
      name: name.split("/").at(-1),
      op,
      isInput: op === "Placeholder",
      inputs: inputs.flatMap(find),
      outputs: results.get(name),
      parameters: attributes.filter((/** @type {string[]} */ [key]) => !key.startsWith("_")),
    }),
  );
}

/**
 * A layer with only one thing in it becomes that thing.
 * @param {Part} part
 * @param {string} separator
 * @returns {Part}
 */
function withoutLoneLevels(part, separator) {
  part.children = part.children.map((child) => withoutLoneLevels(child, separator));
  const [only] = part.children;
  if (part.children.length !== 1 || !part.parent) return part;
  const isOperator = only.children.length === 0;
  const isUnnamed = isOperator && only.title === only.operators[0].op;
  const title = isUnnamed ? part.title : `${part.title}${separator}${only.title}`;
  return Object.assign(only, { title, parent: part.parent, id: isUnnamed ? part.id : only.id });
}

/** @param {Operator[]} operators @param {string} separator between the levels of a path */
function foldIntoLayers(operators, separator) {
  /** @param {string} id @param {string} title @param {Part | null} parent @returns {Part} */
  const newPart = (id, title, parent) => {
    const part = { id, title, kind: "", parent, children: [], operators: [] };
    parent?.children.push(part);
    return part;
  };
  const root = newPart("", "", null);
  /** @type {Map<string, Part>} */
  const layers = new Map();
  for (const operator of operators) {
    let layer = root;
    root.operators.push(operator);
    for (const level of operator.path) {
      const id = layer === root ? level : `${layer.id}${separator}${level}`;
      const title = /^\d+$/.test(level) && layer !== root ? `${layer.title}${separator}${level}` : level;
      layer = layers.get(id) ?? newPart(id, title, layer);
      layers.set(id, layer);
      layer.operators.push(operator);
    }
    layer.kind ||= operator.layerKind;
    const leaf = newPart(`${layer.id}#${operator.op}#${layer.children.length}`, operator.name, layer);
    leaf.kind = operator.fused.length ? operator.fused.join(" + ") : operator.op;
    leaf.operators.push(operator);
  }
  return withoutLoneLevels(root, separator);
}

/**
 * It and all within it.
 * @param {Part} part
 * @returns {Part[]}
 */
function partsWithin(part) {
  return [part, ...part.children.flatMap(partsWithin)];
}

/** @param {Part} part */
function weightsOf(part) {
  return [...new Set(part.operators.flatMap(({ inputs }) => inputs.filter((tensor) => tensor.isWeight)))];
}

/** @param {GraphTensor[]} tensors */
function valueCount(tensors) {
  return sum(
    tensors.map(({ shape }) => shape?.reduce((product, size) => product * Math.max(size, 0), 1) ?? 0),
  );
}

/** @param {Part} part @param {string} search */
function partMatches(part, search) {
  const path = part.id.includes("#") ? "" : part.id;
  return (
    search.trim() !== "" && part.parent !== null && matches(`${path} ${part.title} ${part.kind}`, search)
  );
}
