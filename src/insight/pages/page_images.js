// Images: what augmentation did to a batch's samples, and the pictures that a run logged.
"use strict";

/** @param {ImageBitmap} sheet @param {number[]} box x, y, width and height @param {string} label */
function cutOut(sheet, [x, y, width, height], label) {
  const smallSide = 48;
  const canvas = el("canvas", { width, height, role: "img", "aria-label": label });
  canvas.classList.toggle("blocky", Math.max(width, height) <= smallSide);
  canvas.getContext("2d")?.drawImage(sheet, x, y, width, height, 0, 0, width, height);
  return canvas;
}

/**
 * The part of the original that the first step cut out.
 * @param {Doc} line
 * @param {string[]} transforms
 */
function cropOutline(line, transforms) {
  const [{ op, parameters } = { op: "", parameters: null }] = line.draws ?? [];
  const followsDecoding = transforms[transforms.indexOf(op) - 1] === "decode";
  if (op !== "random_resized_crop" || !followsDecoding || !parameters) return null;
  const { x, y, width, height } = parameters;
  return svg("svg", { viewBox: `0 0 ${line.original.size.join(" ")}` }, svg("rect", { x, y, width, height }));
}

/** @param {ImageBitmap} sheet @param {Doc} picture @param {string} title @param {Child} [overlay] */
function sampleFigure(sheet, picture, title, overlay) {
  const isShown = picture?.box && !picture.bad;
  const content = isShown
    ? [cutOut(sheet, picture.box, title), overlay]
    : el("p", { class: "remark" }, picture?.bad ?? "None");
  const caption = el(
    "figcaption",
    {},
    title,
    el("span", { class: "muted" }, ` ${formatShape(picture?.size)}`),
  );
  return el("figure", {}, el("div", { class: "frame" }, content), caption);
}

/** @param {Doc} parameters */
function describeDraw(parameters) {
  const entries = Object.entries(parameters ?? {});
  return entries.map(([name, value]) => [
    el("span", { class: "pair" }, el("span", { class: "muted" }, `${name} `), formatValue(value)),
    " ",
  ]);
}

/** @param {ImageBitmap} sheet @param {Doc} line @param {string[]} transforms */
function sampleCard(sheet, line, transforms) {
  /** @type {Doc[]} */
  const sources = line.sources ?? [];
  /** @type {Doc[]} */
  const draws = line.draws ?? [];
  const { label, file_name: fileName, ...others } = line.values ?? {};
  const isPlain = (/** @type {unknown} */ value) => value !== undefined && typeof value !== "object";
  const title = [line.class, isPlain(label) && `label ${label}`].filter(Boolean).join(", ") || "Sample";
  const origins = sources.map(({ file, op, row }) =>
    el(
      "p",
      { class: "origin", title: file },
      fileName ??
        String(file ?? op)
          .split("/")
          .at(-1),
      `, row ${formatNumber(row)}`,
    ),
  );
  /** @type {[string, Child][]} */
  const rows = draws.map(({ op, parameters }) => [op, describeDraw(parameters)]);
  for (const [name, value] of Object.entries(others))
    if (isPlain(value)) rows.push([name, formatValue(value)]);
  return el(
    "section",
    { class: "card sample" },
    el("header", {}, el("h2", {}, title), el("span", { class: "muted" }, `slot ${line.slot}`)),
    el(
      "div",
      { class: "pictures" },
      sampleFigure(sheet, line.original, "Original", line.original?.size && cropOutline(line, transforms)),
      sampleFigure(sheet, line.versions?.[0], "As trained on"),
    ),
    origins,
    line.bad && el("p", { class: "remark" }, line.bad),
    facts(rows),
  );
}

class LoggedPictureCard {
  /** @param {Run} run @param {string} tag */
  constructor(run, tag) {
    this.run = run;
    this.tag = tag;
    this.drawn = "";
    this.slider = new StepSlider(`step:${tag}`);
    this.pictures = el("div", { class: "pictures" });
    this.element = el(
      "section",
      { class: "card logged", "data-tag": tag },
      el("header", {}, tagTitle(tag)),
      this.pictures,
      this.slider.element,
    );
  }

  async update() {
    const wanted = `${this.run.tags.images.get(this.tag)} ${address.get(this.slider.key)}`;
    if (wanted === this.drawn) return;
    const question = { run: this.run.name, name: this.tag };
    /** @type {{step: number, place: string, count: number}[]} */
    const steps = (await askJson("pictures", question)).steps;
    const { place, count } = steps[this.slider.show(steps.map(({ step }) => step))];
    const asked = Array.from({ length: count }, (_, number) =>
      askPicture("picture", { ...question, from: place, to: number }),
    );
    const canvases = (await Promise.all(asked)).map((picture) =>
      cutOut(picture, [0, 0, picture.width, picture.height], this.tag),
    );
    fill(
      this.pictures,
      canvases.map((canvas) => el("div", { class: "frame" }, canvas)),
    );
    this.drawn = wanted;
  }
}

/**
 * The events hold copies of the sheets, for TensorBoard.
 * @param {Run} run
 */
function loggedPictureTags(run) {
  return [...run.tags.images.keys()]
    .filter((tag) => tag !== "samples" || !run.stamps.has("samples.json"))
    .sort(compareNames);
}

/** @type {Page} */
const imagesPage = {
  id: "images",
  title: "Images",
  shows: "one",
  accepts: (run) => run.stamps.has("samples.json") || run.tags.images.size > 0,
  advice: [
    "No pictures yet",
    "Training on pictures records the first samples of some batches. To see a pipeline's without training:",
    "headrace preview PIPELINE sheet.png",
  ],

  open(toolbar, body) {
    const slider = new StepSlider("batch");
    const place = el("span", { class: "hint" });
    const filter = searchBox("pictures", "Filter tags");
    fill(toolbar, filter, slider.element, place);
    const samples = el("div");
    const logged = new CardGrid();
    logged.element.classList.add("narrow");
    const note = el("div");
    fill(body, samples, logged.element, note);
    const hasChanged = changeDetector();
    return {
      async update([run]) {
        const recording = await run.document("samples.json");
        /** @type {Doc[]} */
        const batches = recording?.batches ?? [];
        const allTags = loggedPictureTags(run);
        const tags = allTags.filter((tag) => matches(tag, address.get("pictures")));
        logged.show(tags, (tag) => new LoggedPictureCard(run, tag));
        filter.hidden = allTags.length === 0;
        slider.element.hidden = batches.length === 0;
        const absent = recording?.absent
          ? `The reason: ${recording.absent}.`
          : "They come with the next sampled step.";
        if (allTags.length > 0) fill(note, tags.length === 0 && noTagMatches(address.get("pictures")));
        else
          fill(
            note,
            batches.length === 0 &&
              emptyState("This run has no pictures", `${absent} Choose another run in the list.`),
          );

        const batch = batches[slider.show(batches.map(({ step }) => step))];
        if (!batch || !hasChanged(batch)) return;
        const sheet = await askPicture("document", { run: run.name, name: batch.sheet });
        const transforms = run.lineage?.data?.[0]?.transforms ?? [];
        fill(
          place,
          `The first samples of batch ${batch.batch} of epoch ${batch.epoch}, counted from 0 as headrace replay does`,
        );
        fill(
          samples,
          el(
            "div",
            { class: "grid narrow" },
            batch.lines.map((/** @type {Doc} */ line) => sampleCard(sheet, line, transforms)),
          ),
        );
      },
      close: () => logged.close(),
    };
  },
};
