// A window onto one drawing, which can be dragged and zoomed.
"use strict";

const ZOOM = { least: 0.05, leastUnasked: 0.75, most: 2 };

class GraphPane {
  /** @param {string} id */
  constructor(id) {
    this.heading = el("h2");
    this.window = el("div", { class: "scrolls" });
    this.element = el("section", { "data-graph": id }, this.heading, this.window);
    this.size = { width: 1, height: 1 };
    this.zoom = 1;
    this.window.addEventListener("pointermove", ({ buttons, movementX, movementY, pointerType }) => {
      if (buttons === 1 && pointerType === "mouse") this.window.scrollBy(-movementX, -movementY);
    });
  }

  zoomToFit() {
    const { width, height } = this.size;
    return 0.98 * Math.min(this.window.clientWidth / width, this.window.clientHeight / height);
  }

  /**
   * Unless a zoom is chosen, a drawing shrinks to the window's width as far as it stays readable.
   * @param {Child} heading
   * @param {SVGSVGElement} drawing at its natural size
   */
  show(heading, drawing) {
    const { scrollLeft, scrollTop, scrollWidth, clientWidth, offsetWidth } = this.window;
    const middle = (scrollLeft + clientWidth / 2) / scrollWidth;
    const top = scrollTop / this.zoom;
    this.size = {
      width: Number(drawing.getAttribute("width")),
      height: Number(drawing.getAttribute("height")),
    };
    const scrollbar = 16;
    const unasked = Math.min(Math.max((offsetWidth - scrollbar) / this.size.width, ZOOM.leastUnasked), 1);
    this.zoom = Math.min(Math.max(Number(address.get("graph-zoom")) || unasked, ZOOM.least), ZOOM.most);
    drawing.style.width = `${this.size.width * this.zoom}px`;
    drawing.style.height = `${this.size.height * this.zoom}px`;
    fill(this.heading, heading);
    fill(this.window, drawing);
    this.window.scrollTo(middle * this.window.scrollWidth - this.window.clientWidth / 2, top * this.zoom);
  }
}
