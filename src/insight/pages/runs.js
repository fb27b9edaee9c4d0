// The runs, as far as the page knows them.
"use strict";

const TICKED_AT_FIRST = 8;
const SECONDS_OF_SILENCE = 120;
const PALETTE_SIZE = 10;

/** @typedef {"scalars" | "histograms" | "images" | "others"} TagKind */

class Run {
  /** @param {string} name */
  constructor(name) {
    this.name = name;
    this.revision = -1;
    this.modified = 0;
    /**
     * Each tag's version, which changes with its values.
     * @type {Record<TagKind, Map<string, string>>}
     */
    this.tags = { scalars: new Map(), histograms: new Map(), images: new Map(), others: new Map() };
    /** @type {Map<string, number>} */
    this.stamps = new Map();
    /** @type {Map<string, {stamp: number | undefined, content: Promise<Doc>}>} */
    this.documents = new Map();
    /** @type {number | null} */
    this.graphPlace = null;
    /** @type {string[]} */
    this.notes = [];
    /**
     * Its run.json.
     * @type {Doc}
     */
    this.lineage = null;
  }

  get title() {
    return this.name === "." ? catalogue.folder : this.name;
  }

  get state() {
    const state = String(this.lineage?.state ?? "");
    return state === "running" && catalogue.time - this.modified > SECONDS_OF_SILENCE ? "silent" : state;
  }

  /** @param {string} name @returns {Promise<Doc>} null if there is none */
  document(name) {
    const stamp = this.stamps.get(name);
    const kept = this.documents.get(name);
    if (kept && kept.stamp === stamp) return kept.content;
    const content = stamp ? this.fetchDocument(name) : Promise.resolve(null);
    this.documents.set(name, { stamp, content });
    return content;
  }

  /** @param {string} name */
  async fetchDocument(name) {
    try {
      const content = await askJson("document", { run: this.name, name });
      if (content?.version !== 1)
        throw new Error(`it is of version ${content?.version}, and these pages read 1`);
      return content;
    } catch (error) {
      this.documents.delete(name);
      throw new Error(`${name}: ${messageOf(error)}`);
    }
  }

  /** @param {{revision: number, modified: number}} entry */
  async refresh({ revision, modified }) {
    this.modified = modified;
    if (revision === this.revision) return;
    const answer = await askJson("run", { run: this.name });
    for (const kind of /** @type {TagKind[]} */ (Object.keys(this.tags))) {
      /** @type {[string, number, number][]} */
      const tags = answer[kind];
      this.tags[kind] = new Map(tags.map(([tag, count, place]) => [tag, `${count} ${place}`]));
    }
    this.stamps = new Map(answer.documents);
    this.graphPlace = answer.graph;
    this.notes = answer.notes;
    const others = [...this.tags.others.keys()].join(", ");
    if (others)
      this.notes.push(`No page shows text, sound or other plug-ins' data: ${shortened(others, 200)}.`);
    this.lineage = await this.document("run.json").catch((error) => void this.notes.push(messageOf(error)));
    this.revision = revision;
  }
}

const catalogue = {
  folder: "",
  time: 0,
  /**
   * By name.
   * @type {Run[]}
   */
  runs: [],
  /** @type {string[]} */
  notes: [],
  /** The share that has been read; less than 1 also while runs are still being looked for. */
  progress: 0,
  /** @type {Map<string, number>} */
  colourSlots: new Map(),

  async refresh() {
    const answer = await askJson("runs");
    const known = new Map(this.runs.map((run) => [run.name, run]));
    /** @type {Run[]} */
    const runs = answer.runs.map((/** @type {Doc} */ entry) => known.get(entry.name) ?? new Run(entry.name));
    const atOnce = 50; // a browser refuses thousands of requests
    for (let start = 0; start < runs.length; start += atOnce)
      await Promise.all(
        runs.slice(start, start + atOnce).map((run, i) => run.refresh(answer.runs[start + i])),
      );
    this.runs = runs.sort((a, b) => compareNames(a.name, b.name));
    this.folder = answer.folder;
    this.time = answer.time;
    this.notes = answer.notes;
    const read = answer.unread_bytes ? Math.min(1 - answer.unread_bytes / answer.total_bytes, 0.99) : 1;
    this.progress = answer.is_searching ? 0 : read;
  },

  /**
   * By when they started, so that runs that go on side by side keep their order.
   * @param {Run[]} runs
   */
  newestFirst(runs) {
    /** @param {Run} run */
    const age = (run) =>
      isSetAside(run) ? 0 : (run.lineage?.started ?? Math.floor(run.modified / 3600) * 3600);
    return [...runs].sort((a, b) => age(b) - age(a));
  },

  /** @returns {Run[]} */
  ticked() {
    const newest = this.newestFirst(this.runs.filter((run) => run.tags.scalars.size > 0)).slice(
      0,
      TICKED_AT_FIRST,
    );
    const names = new Set(address.choices.has("runs") ? address.list("runs") : newest.map((run) => run.name));
    const ticked = this.runs.filter((run) => names.has(run.name));
    this.giveColours(ticked);
    return ticked;
  },

  /**
   * A run keeps its colour while it is ticked, and no two ticked runs share one.
   * @param {Run[]} ticked
   */
  giveColours(ticked) {
    const names = new Set(ticked.map((run) => run.name));
    this.colourSlots = new Map([...this.colourSlots].filter(([name]) => names.has(name)));
    const taken = new Set(this.colourSlots.values());
    let slot = 0;
    for (const name of names) {
      while (taken.has(slot)) slot++;
      if (!this.colourSlots.has(name)) this.colourSlots.set(name, slot++);
    }
  },

  /** @param {Run} run */
  colourOf(run) {
    const slot = this.colourSlots.get(run.name);
    return slot === undefined ? themeColour("faint") : seriesColour(slot);
  },

  /**
   * The runs that a page shows.
   * @param {Page} page
   * @returns {Run[]}
   */
  shownOn(page) {
    if (page.shows === "ticked") return this.ticked().filter(page.accepts);
    const fit = this.runs.filter(page.accepts);
    if (page.shows === "all") return fit;
    const chosen = fit.filter((run) => run.name === address.get("run"));
    return [...chosen, ...this.newestFirst(fit)].slice(0, 1);
  },
};

/** @param {Run} run */
function isSetAside(run) {
  return /(^|\/)(earlier|evaluation)\.\d+$/.test(run.name);
}

/** @param {number} slot */
function seriesColour(slot) {
  const goldenAngle = 137.5;
  return slot < PALETTE_SIZE
    ? themeColour(`series-${slot}`)
    : `hsl(${Math.round(slot * goldenAngle) % 360}, 55%, 55%)`;
}

/** @param {Run} run */
function stateBadge(run) {
  const silence = "It was running, but has written nothing lately; it may have been killed.";
  const title = run.state === "silent" ? silence : run.lineage?.error;
  return run.state && el("span", { class: "badge", "data-state": run.state, title }, run.state);
}
