// The shell: tabs, the theme, the keyboard, and following the folder.
"use strict";

const MILLISECONDS_BETWEEN_LOOKS = 2000;

function currentTheme() {
  return address.pick(
    "theme",
    matchMedia("(prefers-color-scheme: dark)").matches ? ["dark", "light"] : ["light", "dark"],
  );
}

function switchTheme() {
  address.set("theme", currentTheme() === "dark" ? "light" : "dark");
}

class Shell {
  /** @param {Page[]} pages */
  constructor(pages) {
    this.pages = pages;
    this.sidebar = new Sidebar();
    this.needsOpening = changeDetector();
    /** @type {OpenPage | null} */
    this.openPage = null;
    this.hasLooked = false;
    this.draw = inTurn(
      () => this.drawNow(),
      (error) => this.fail(error),
    );
  }

  get page() {
    return this.pages.find((page) => page.id === address.get("page")) ?? this.pages[0];
  }

  closePage() {
    hideTooltip();
    this.openPage?.close?.();
    this.openPage = null;
    fill(byId("toolbar"));
    fill(byId("page"));
  }

  /**
   * The page stays so until its runs or the address change.
   * @param {unknown} error
   */
  fail(error) {
    this.closePage();
    fill(byId("page"), failureNote(error));
  }

  drawTabs() {
    const tabs = this.pages.map((page, index) =>
      el(
        "button",
        {
          "data-key": page.id,
          title: `Key ${index + 1}`,
          "aria-current": page === this.page ? "page" : null,
          onclick: () => address.set("page", page.id),
        },
        page.title,
      ),
    );
    fill(byId("tabs"), tabs);
    fill(byId("theme"), currentTheme() === "dark" ? "Light" : "Dark");
  }

  /**
   * Why the page has nothing to show, and what to do.
   * @returns {[string, string, string?]}
   */
  advice() {
    if (catalogue.progress < 1) return ["Reading the folder", "Runs appear as they are found."];
    if (catalogue.runs.length === 0) {
      const sentence =
        "Train with --out set to a folder within it, or put event files there. They appear by themselves.";
      return [
        `No runs in ${catalogue.folder} yet`,
        sentence,
        `headrace train RECIPE --data PATH --out ${catalogue.folder}/first`,
      ];
    }
    if (catalogue.runs.some(this.page.accepts))
      return ["No run is ticked", "Tick one or more in the list of runs."];
    return this.page.advice;
  }

  async drawNow() {
    document.documentElement.dataset.theme = currentTheme();
    const page = this.page;
    const runs = catalogue.shownOn(page);
    const advice = runs.length === 0 && this.advice();
    document.title = [page.title, catalogue.folder, "Headrace Insight"].filter(Boolean).join(" · ");
    this.sidebar.update(page, runs);
    const needsOpening = this.needsOpening(
      page.id,
      currentTheme(),
      advice,
      page.shows === "one" && runs[0]?.name,
    );
    if (needsOpening) this.drawTabs();
    if (needsOpening || !this.openPage) {
      this.closePage();
      byId("page").dataset.page = page.id;
      byId("page").scrollTop = 0;
      if (advice) fill(byId("page"), this.hasLooked && emptyState(...advice));
      else this.openPage = page.open(byId("toolbar"), byId("page"));
    }
    await this.openPage?.update(runs);
  }

  /** @param {string} text @param {string} kind */
  showStatus(text, kind) {
    if (byId("status").textContent !== text) fill(byId("status"), text);
    byId("status").dataset.kind = kind;
  }

  async follow() {
    const hasChanged = changeDetector();
    do {
      let pause = MILLISECONDS_BETWEEN_LOOKS;
      try {
        await catalogue.refresh();
        this.hasLooked = true;
        if (catalogue.progress < 1) pause = 0;
        if (isReport())
          this.showStatus(`Report of ${catalogue.folder}, ${formatTime(catalogue.time)}`, "report");
        else if (pause === 0) this.showStatus(`Reading, ${Math.floor(100 * catalogue.progress)}%`, "reading");
        else this.showStatus(`Following ${catalogue.folder}`, "live");
        const runs = catalogue.runs.map((run) => [run.name, run.revision, run.state]);
        if (hasChanged(runs, catalogue.notes, pause)) this.draw(undefined);
      } catch (error) {
        const isGone = error instanceof TypeError && !isReport();
        this.showStatus(isGone ? "The server does not answer" : messageOf(error), "failed");
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
      while (document.hidden)
        await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
    } while (!isReport());
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const isTyping = event.target instanceof Element && event.target.matches("input[type=search], select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const page = this.pages[Number(event.key) - 1];
    if (page) address.set("page", page.id);
    else if (event.key === "t") switchTheme();
    else if (event.key === "/")
      (byId("toolbar").querySelector("input") ?? byId("sidebar").querySelector("input"))?.focus();
    else return;
    event.preventDefault();
  }
}

addEventListener("DOMContentLoaded", () => {
  const shell = new Shell([
    scalarsPage,
    distributionsPage,
    graphPage,
    imagesPage,
    pipelinePage,
    lineagePage,
    profilePage,
  ]);
  address.onChange = () => shell.draw(undefined);
  addEventListener("hashchange", () => {
    address.choices = new URLSearchParams(location.hash.slice(1));
    shell.sidebar = new Sidebar();
    shell.needsOpening = changeDetector();
    address.onChange();
  });
  addEventListener("keydown", (event) => shell.onKey(event));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", address.onChange);
  byId("theme").addEventListener("click", switchTheme);
  address.onChange();
  shell.follow();
});
