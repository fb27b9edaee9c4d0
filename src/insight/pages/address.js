// Every choice on a page lives in the address, after the #, so that a link or a reload gives the same view.
"use strict";

const address = {
  choices: new URLSearchParams(location.hash.slice(1)),
  onChange: () => {},

  /** @param {string} key */
  get(key, fallback = "") {
    return this.choices.get(key) ?? fallback;
  },

  /**
   * One of `allowed`, by default the first.
   * @param {string} key
   * @param {string[]} allowed
   */
  pick(key, allowed) {
    return allowed.includes(this.get(key)) ? this.get(key) : allowed[0];
  },

  /** @param {string} key */
  list(key) {
    return this.choices.getAll(key).filter(Boolean);
  },

  /** @param {string} key @param {string | string[] | null} value null for the default */
  set(key, value) {
    this.choices.delete(key);
    const values = value === null ? [] : [value].flat();
    if (value !== null && values.length === 0) values.push("");
    for (const each of values) this.choices.append(key, each);
    history[key === "page" ? "pushState" : "replaceState"](null, "", `#${this.choices}`);
    this.onChange();
  },

  /**
   * Adds an item to a list, or takes it out.
   * @param {string} key
   * @param {string} item
   * @param {string[]} [now]
   */
  toggle(key, item, now) {
    const items = now ?? this.list(key);
    this.set(key, items.includes(item) ? items.filter((each) => each !== item) : [...items, item]);
  },
};
