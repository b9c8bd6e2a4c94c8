// The memory plan as a picture: addresses up, steps across, a box for each value.
import { Plot, drawAxes, drawLabel, drawLine, themeColor } from "./canvas.js";
import { button, card, element, fillLegend, menu } from "./dom.js";
import { formatSize, plainShape } from "./format.js";
import { describeValue } from "./plan.js";

/** @typedef {{value: import("./types.js").Value, x0: number, x1: number, y0: number, y1: number, color: string}} Slab */
/** @typedef {{title: string, size: number, bases: Map<number, number>}} Region */

/**
 * Each arena, and then the other allocations laid end to end.
 * @param {import("./plan.js").Plan} plan
 * @returns {Region[]}
 */
function regionsOf(plan) {
  const filled = [...plan.allocations.values()].filter((home) => home.size > 0).sort((a, b) => b.size - a.size);
  const arenas = filled
    .filter((home) => home.kind === "temp")
    .map((home) => ({ title: `arena ${home.index}`, size: home.size, bases: new Map([[home.index, 0]]) }));
  const others = { title: "arguments, outputs", size: 0, bases: new Map() };
  for (const home of filled.filter((other) => other.kind !== "temp")) {
    others.bases.set(home.index, others.size);
    others.size += home.size;
  }
  return others.size > 0 || arenas.length === 0 ? [...arenas, others] : arenas;
}

class AddressMap {
  /**
   * @param {import("./plan.js").Plan} plan
   * @param {import("./colors.js").Coloring} coloring
   */
  constructor(plan, coloring) {
    this.plan = plan;
    this.coloring = coloring;
    this.whole = { x0: 0, x1: plan.lastStep + 1, y0: 0, y1: 1 };
    this.view = { ...this.whole };
    /** @type {Slab[]} */
    this.slabs = [];
    this.plot = new Plot(
      "Addresses by step. Plus and minus zoom, arrow keys pan, and 0 shows it all. The table lists the same values.",
      (context) => this.draw(context),
      (x, y) => {
        const slab = this.slabAt(x, y);
        return slab ? describeValue(slab.value) : [];
      },
    );
    this.listen();
  }

  /** @param {Region} region */
  show(region) {
    this.slabs = [];
    for (const value of this.plan.values) {
      const base = region.bases.get(value.allocation);
      if (base === undefined || value.start === null || value.end === null || value.size === 0) continue;
      const y0 = base + value.offset;
      this.slabs.push({ value, x0: value.start, x1: value.end + 1, y0, y1: y0 + value.size, color: "" });
    }
    this.slabs.sort((a, b) => a.x0 - b.x0);
    this.whole.y1 = Math.max(1, region.size);
    this.recolor();
    this.reset();
  }

  recolor() {
    for (const slab of this.slabs) slab.color = this.plan.isDimmed(slab.value) ? "" : this.coloring.of(slab.value);
    this.plot.redraw();
  }

  reset() {
    this.view = { ...this.whole };
    this.plot.redraw();
  }

  /**
   * Scales about a point given as fractions of the view, then moves by such fractions.
   * @param {number} factor
   * @param {[number, number]} about
   * @param {[number, number]} by
   */
  move(factor, about = [0.5, 0.5], by = [0, 0]) {
    /** @type {(low: number, high: number, limit: number, axis: number) => number[]} */
    const adjust = (low, high, limit, axis) => {
      const span = Math.min(limit, Math.max(4, (high - low) * factor));
      const start = Math.max(0, Math.min(limit - span, low + (high - low - span) * about[axis] + span * by[axis]));
      return [start, start + span];
    };
    const [x0, x1] = adjust(this.view.x0, this.view.x1, this.whole.x1, 0);
    const [y0, y1] = adjust(this.view.y0, this.view.y1, this.whole.y1, 1);
    this.view = { x0, x1, y0, y1 };
    this.plot.redraw();
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {[number, number]}
   */
  fractionsAt(x, y) {
    const { left, top, width, height } = this.plot.box;
    return [(x - left) / width, 1 - (y - top) / height];
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  slabAt(x, y) {
    const [across, up] = this.fractionsAt(x, y);
    if (across < 0 || across > 1 || up < 0 || up > 1) return undefined;
    const step = this.view.x0 + across * (this.view.x1 - this.view.x0);
    const address = this.view.y0 + up * (this.view.y1 - this.view.y0);
    return this.slabs.findLast((slab) => slab.x0 <= step && step < slab.x1 && slab.y0 <= address && address < slab.y1);
  }

  /**
   * The part of a slab that is in view, in whole pixels and never less than one.
   * @param {Slab} slab
   * @param {import("./canvas.js").Box} area
   * @returns {import("./canvas.js").Box | null}
   */
  boxOf(slab, area) {
    const { x0, x1, y0, y1 } = this.view;
    if (slab.x1 <= x0 || slab.x0 >= x1 || slab.y1 <= y0 || slab.y0 >= y1) return null;
    const left = Math.round((Math.max(0, slab.x0 - x0) * area.width) / (x1 - x0));
    const right = Math.round(((Math.min(slab.x1, x1) - x0) * area.width) / (x1 - x0));
    const top = Math.round((Math.max(0, y1 - slab.y1) * area.height) / (y1 - y0));
    const bottom = Math.round(((y1 - Math.max(slab.y0, y0)) * area.height) / (y1 - y0));
    return {
      left: area.left + left,
      top: area.top + top,
      width: Math.max(1, right - left),
      height: Math.max(1, bottom - top),
    };
  }

  /** @param {CanvasRenderingContext2D} context */
  drawSlabs(context) {
    const area = this.plot.box;
    const dimmed = themeColor("line");
    // Of the many slabs thinner than a pixel, one that adds nothing to its row is not drawn.
    const paintedTo = new Float64Array(this.plot.height + 2);
    for (const slab of this.slabs) {
      const box = this.boxOf(slab, area);
      if (!box) continue;
      if (box.height === 1) {
        const right = box.left + box.width;
        const stands = this.plan.matches !== null && slab.color !== "" && this.plan.matches.size < 5000;
        if (paintedTo[box.top] >= right && !stands) continue;
        paintedTo[box.top] = Math.max(paintedTo[box.top], right);
      }
      context.fillStyle = slab.color || dimmed;
      context.fillRect(box.left, box.top, box.width - (box.width > 3 ? 1 : 0), box.height - (box.height > 3 ? 1 : 0));
      if (slab.color && box.width > 70 && box.height > 12) {
        drawLabel(context, `${plainShape(slab.value.shape)} ${slab.value.argument ?? slab.value.scope.join("/")}`, box);
      }
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  draw(context) {
    const area = this.plot.box;
    const text = themeColor("text");
    /** @param {number} step */
    const xOf = (step) => area.left + (area.width * (step + 0.5 - this.view.x0)) / (this.view.x1 - this.view.x0);
    drawAxes(context, area, this.view);
    context.beginPath();
    context.rect(area.left, area.top - 2, area.width, area.height + 3);
    context.clip();
    context.fillStyle = themeColor("hollow");
    context.fillRect(area.left, area.top, area.width, area.height);
    this.drawSlabs(context);
    drawLine(context, [xOf(this.plan.step), area.top, xOf(this.plan.step), area.top + area.height], text);

    const chosen = this.slabs.find((slab) => slab.value === this.plan.chosen);
    const box = chosen && this.boxOf(chosen, area);
    if (!chosen || !box) return;
    context.lineWidth = 2;
    context.strokeRect(box.left, box.top, box.width, box.height);
    context.fillStyle = text;
    for (const { time } of chosen.value.uses ?? []) {
      if (time !== null) context.fillRect(xOf(time) - 3, box.top - 3, 6, 6);
    }
  }

  listen() {
    const canvas = this.plot.canvas;
    let travelled = 0;
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.move(
        Math.exp(Math.max(-200, Math.min(200, event.deltaY)) / 400),
        this.fractionsAt(event.offsetX, event.offsetY),
      );
    });
    canvas.addEventListener("pointerdown", (event) => {
      travelled = 0;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!event.buttons) return;
      travelled += Math.abs(event.movementX) + Math.abs(event.movementY);
      this.move(1, undefined, [-event.movementX / this.plot.box.width, event.movementY / this.plot.box.height]);
    });
    canvas.addEventListener("click", (event) => {
      if (travelled < 4) this.plan.choose(this.slabAt(event.offsetX, event.offsetY)?.value ?? null);
    });
    canvas.addEventListener("dblclick", () => this.reset());
    this.plot.onKeys({
      "+": () => this.move(0.7),
      "=": () => this.move(0.7),
      "-": () => this.move(1 / 0.7),
      0: () => this.reset(),
      ArrowLeft: () => this.move(1, undefined, [-0.15, 0]),
      ArrowRight: () => this.move(1, undefined, [0.15, 0]),
      ArrowUp: () => this.move(1, undefined, [0, 0.15]),
      ArrowDown: () => this.move(1, undefined, [0, -0.15]),
    });
  }
}

/**
 * @param {import("./plan.js").Plan} plan
 * @param {import("./colors.js").Coloring} coloring
 */
export function mapCard(plan, coloring) {
  const map = new AddressMap(plan, coloring);
  const regions = regionsOf(plan);
  let shown = regions.reduce((best, region, i) => (region.size > 8 * regions[best].size ? i : best), 0);
  /** @param {number} index */
  const show = (index) => map.show(regions[(shown = index)]);
  const choice = menu(
    "of",
    regions.map((region) => `${region.title}, ${formatSize(region.size)}`),
    show,
    shown,
  );
  const legend = element("div", { class: "legend" });
  fillLegend(legend, coloring.legend());
  show(shown);

  plan.on(["step"], () => map.plot.redraw());
  plan.on(["search", "color"], () => map.recolor());
  plan.on(["color"], () => fillLegend(legend, coloring.legend()));
  plan.on(["value"], () => {
    const home = regions.findIndex((region) => region.bases.has(plan.chosen?.allocation ?? -1));
    if (home >= 0 && home !== shown) show(home);
    /** @type {HTMLSelectElement} */ (choice.lastChild).selectedIndex = shown;
    map.plot.redraw();
  });
  const fit = button("Fit", () => map.reset());
  fit.title = "Scroll to zoom, and drag to pan";
  return card("map", ["Addresses", choice, legend, fit], map.plot.node);
}
