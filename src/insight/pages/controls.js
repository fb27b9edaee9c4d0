// The parts that pages are made of.
"use strict";

/**
 * Buttons of which one is down. The first is the default.
 * @param {string} key in the address
 * @param {string} label
 * @param {Record<string, string>} titles by value
 */
function segmented(key, label, titles) {
  const group = el("span", { class: "segmented", role: "group", "aria-label": label });
  const draw = () => {
    const chosen = address.pick(key, Object.keys(titles));
    const buttons = Object.entries(titles).map(([value, title]) => {
      const onclick = () => (address.set(key, value), draw());
      return el(
        "button",
        { "aria-pressed": value === chosen, "data-key": `${key}=${value}`, onclick },
        title,
      );
    });
    fill(group, buttons);
  };
  draw();
  return group;
}

/** @param {string} key in the address @param {string} placeholder */
function searchBox(key, placeholder) {
  const input = el("input", {
    type: "search",
    placeholder,
    "aria-label": placeholder,
    value: address.get(key),
  });
  input.addEventListener("input", () => address.set(key, input.value || null));
  return input;
}

/** @param {string} text @param {string} title @param {() => unknown} onclick @param {boolean} [isDown] */
function quietButton(text, title, onclick, isDown) {
  return el("button", { class: "quiet", title, "aria-pressed": isDown, "data-key": text, onclick }, text);
}

/** Picks one of the recorded steps, and stays on the last as more arrive. */
class StepSlider {
  /** @param {string} key in the address */
  constructor(key) {
    this.key = key;
    /** @type {number[]} */
    this.steps = [];
    this.input = el("input", { type: "range", min: 0, "aria-label": "Step", oninput: () => this.moved() });
    this.output = el("output");
    this.element = el("label", { class: "slider" }, "Step", this.input, this.output);
  }

  moved() {
    const index = this.input.valueAsNumber;
    address.set(this.key, index === this.steps.length - 1 ? null : String(index));
  }

  /** @param {number[]} steps @returns {number} the index of the chosen one */
  show(steps) {
    this.steps = steps;
    const asked = Number(address.get(this.key, "last"));
    const index = asked in steps ? asked : steps.length - 1;
    this.input.max = String(steps.length - 1);
    this.input.value = String(index);
    this.input.disabled = steps.length < 2;
    this.output.value = formatNumber(steps[index]);
    return index;
  }
}

/** @param {Child} title @param {Child[]} content */
function panel(title, ...content) {
  return el("section", { class: "card" }, el("header", {}, el("h2", {}, title)), content);
}

/**
 * A tag, with its folders subdued.
 * @param {string} tag
 */
function tagTitle(tag) {
  const split = tag.lastIndexOf("/") + 1;
  return el("h2", { title: tag }, el("span", { class: "muted" }, tag.slice(0, split)), tag.slice(split));
}

/** @param {string} heading @param {string} sentence @param {string} [example] */
function emptyState(heading, sentence, example) {
  return el(
    "div",
    { class: "empty" },
    el("h2", {}, heading),
    el("p", {}, sentence),
    example && el("pre", {}, example),
  );
}

/** @param {unknown} error */
function failureNote(error) {
  return el("p", { class: "failure", role: "alert" }, `This cannot be shown: ${messageOf(error)}`);
}

/**
 * Large figures in a row.
 * @param {[string, string, string?][]} figures label, value and remark
 */
function tiles(figures) {
  const items = figures.map(([label, value, remark]) =>
    el(
      "div",
      { class: "card tile" },
      el("dt", {}, label),
      el("dd", {}, value),
      el("dd", { class: "muted" }, remark),
    ),
  );
  return el("dl", { class: "tiles" }, items);
}

/** @param {[string, Child][]} pairs */
function facts(pairs) {
  return el(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

/** @param {string} colour */
function swatch(colour, isDashed = false) {
  return el("i", { class: isDashed ? "swatch dashed" : "swatch", style: { color: colour } });
}

/** @param {number} share @param {string} colour */
function shareBar(share, colour = "var(--accent)") {
  return el(
    "span",
    { class: "bar" },
    el("i", { style: { width: `${100 * (share || 0)}%`, background: colour } }),
  );
}

/**
 * @param {Child[]} headings
 * @param {Child[][]} rows
 * @param {string} kinds a letter for each column: t for text, n for numbers, w for text that takes the room
 */
function table(headings, rows, kinds) {
  /** @type {Record<string, string>} */
  const classes = { n: "number", w: "wide" };
  /** @param {"th" | "td"} tag @param {Child[]} cells */
  const line = (tag, cells) =>
    el(
      "tr",
      {},
      cells.map((cell, i) => el(tag, { class: classes[kinds[i]] }, cell)),
    );
  const head = headings.length > 0 && el("thead", {}, line("th", headings));
  return el(
    "table",
    {},
    head,
    el(
      "tbody",
      {},
      rows.map((row) => line("td", row)),
    ),
  );
}

/** Cards that last from one update to the next, and do their work only when they are near the screen. */
class CardGrid {
  constructor() {
    this.element = el("div", { class: "grid" });
    /** @type {Map<string, {card: Card, update: (nothing: void) => Promise<void>}>} */
    this.entries = new Map();
    /** @type {Set<Element>} */
    this.visible = new Set();
    const options = { root: byId("page"), rootMargin: "300px" };
    this.observer = new IntersectionObserver((changes) => this.seen(changes), options);
  }

  /** @param {IntersectionObserverEntry[]} changes */
  seen(changes) {
    for (const { target, isIntersecting } of changes) this.visible[isIntersecting ? "add" : "delete"](target);
    this.updateVisible();
  }

  updateVisible() {
    for (const { card, update } of this.entries.values()) if (this.visible.has(card.element)) update();
  }

  /** @param {Card} card */
  adopt(card) {
    const note = el("div");
    card.element.append(note);
    this.observer.observe(card.element);
    const work = async () => {
      await card.update();
      fill(note);
    };
    return { card, update: inTurn(work, (error) => fill(note, failureNote(error))) };
  }

  /** @param {string[]} keys @param {(key: string) => Card} make */
  show(keys, make) {
    const before = this.entries;
    this.entries = new Map(keys.map((key) => [key, before.get(key) ?? this.adopt(make(key))]));
    for (const [key, { card }] of before) {
      if (this.entries.has(key)) continue;
      this.observer.unobserve(card.element);
      this.visible.delete(card.element);
      card.close?.();
      card.element.remove();
    }
    let next = this.element.firstElementChild;
    for (const { card } of this.entries.values()) {
      if (card.element === next) next = next.nextElementSibling;
      else this.element.insertBefore(card.element, next);
    }
    this.updateVisible();
  }

  close() {
    for (const { card } of this.entries.values()) card.close?.();
    this.entries.clear();
    this.observer.disconnect();
  }
}
