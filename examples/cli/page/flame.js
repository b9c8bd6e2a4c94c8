// The chosen step as a flame graph, by source line, scope or stack.
import { Plot, drawLabel, themeColor } from "./canvas.js";
import { NEUTRAL } from "./colors.js";
import { card, element, menu } from "./dom.js";
import { fileName, formatExactSize, formatShare, formatSize, plainShape } from "./format.js";
import { describeValue } from "./plan.js";

const GROUPINGS = ["source", "scope", "stack"];

/**
 * @typedef {object} Flame
 * @property {string} label
 * @property {number} bytes
 * @property {import("./plan.js").Holding[]} members
 * @property {number} depth
 * @property {Flame | null} parent
 * @property {Flame[]} [children] made when first drawn, since most of a large tree is too narrow to see
 */

/**
 * @param {import("./plan.js").Plan} plan
 * @param {import("./colors.js").Coloring} coloring
 */
export function flameCard(plan, coloring) {
  const stacks = plan.details.stacks.map((stack) =>
    stack.map((frame) => `${fileName(frame.file)}:${frame.line} ${frame.function ?? ""}`.trim()).reverse(),
  );
  let groupedBy = coloring.key;
  /** @type {Flame | null} */
  let top = null;
  /** @type {{flame: Flame, box: import("./canvas.js").Box}[]} */
  let drawn = [];

  /** @param {import("./plan.js").Holding} held */
  function pathOf({ value }) {
    if (!value) return [];
    if (groupedBy === "stack" && stacks[value.stack].length > 0) return stacks[value.stack];
    if (groupedBy === "source" && value.source) return [fileName(value.source), plainShape(value.shape)];
    return value.argument ? value.scope.slice(0, -1) : value.scope;
  }

  /** @param {Flame} flame */
  const leafOf = (flame) =>
    flame.members.length === 1 && flame.depth > pathOf(flame.members[0]).length ? flame.members[0] : null;

  /** @param {Flame} flame */
  function childrenOf(flame) {
    if (flame.children) return flame.children;
    /** @type {Map<unknown, Flame>} */
    const children = new Map();
    for (const held of leafOf(flame) ? [] : flame.members) {
      const part = pathOf(held)[flame.depth];
      const child = children.get(part ?? held) ?? {
        label: part ?? held.label,
        bytes: 0,
        members: [],
        depth: flame.depth + 1,
        parent: flame,
      };
      child.bytes += held.bytes;
      child.members.push(held);
      children.set(part ?? held, child);
    }
    flame.children = [...children.values()].sort((a, b) => b.bytes - a.bytes);
    return flame.children;
  }

  /**
   * @param {Flame} flame
   * @param {import("./canvas.js").Box} box
   */
  function layOut(flame, box) {
    drawn.push({ flame, box });
    let left = box.left;
    for (const child of box.top + 2 * box.height > plot.height ? [] : childrenOf(flame)) {
      const width = (box.width * child.bytes) / flame.bytes;
      if (width < 1) break;
      layOut(child, { left, top: box.top + box.height, width, height: box.height });
      left += width;
    }
  }

  /** @param {Flame} flame */
  function colorOf(flame) {
    if (flame.members.every((held) => plan.isDimmed(held.value))) return themeColor("line");
    const color = coloring.of(flame.members[0].value);
    return flame.members.every((held) => coloring.of(held.value) === color) ? color : NEUTRAL;
  }

  /** @param {CanvasRenderingContext2D} context */
  function draw(context) {
    const members = plan.holdings();
    top ??= { label: "reserved", bytes: plan.space.reserved_bytes, members, depth: 0, parent: null };
    drawn = [];
    if (members.length > 0) layOut(top, { left: 0, top: 0, width: plot.width, height: 20 });
    for (const { flame, box } of drawn) {
      context.fillStyle = colorOf(flame);
      context.fillRect(box.left, box.top, box.width - (box.width > 4 ? 1 : 0), box.height - 1);
      // In a narrow box, a source is known by its line and not by the start of its file's name.
      const line = box.width < 7 * flame.label.length ? /:\d+$/.exec(flame.label)?.[0] : undefined;
      drawLabel(context, line ?? `${flame.label} ${formatSize(flame.bytes)}`, box);
      if (!plan.chosen || !flame.members.some((held) => held.value === plan.chosen)) continue;
      context.strokeStyle = themeColor("text");
      context.lineWidth = 1.5;
      context.strokeRect(box.left + 0.75, box.top + 0.75, box.width - 2.5, box.height - 2.5);
    }
  }

  /** @type {(x: number, y: number) => Flame | undefined} */
  const flameAt = (x, y) =>
    drawn.find(({ box }) => box.left <= x && x < box.left + box.width && box.top <= y && y < box.top + box.height)
      ?.flame;

  const plot = new Plot(
    "Flame graph of this step. Down zooms in, up zooms out, left and right move across.",
    draw,
    (x, y) => {
      const flame = flameAt(x, y);
      const value = flame && leafOf(flame)?.value;
      if (!flame || value) return value ? describeValue(value) : [];
      return [flame.label, `${formatExactSize(flame.bytes)}, ${formatShare(flame.bytes, plan.space.reserved_bytes)}`];
    },
  );

  /** @param {Flame | null | undefined} flame */
  function open(flame) {
    const leaf = flame && leafOf(flame);
    if (leaf) plan.choose(leaf.value);
    else top = flame ?? top;
    plot.redraw();
  }

  /** @param {number} by */
  const sibling = (by) => top?.parent?.children?.[top.parent.children.indexOf(top) + by];
  plot.canvas.addEventListener("click", (event) => {
    const flame = flameAt(event.offsetX, event.offsetY);
    open(flame === top ? top?.parent : flame);
  });
  plot.onKeys({
    ArrowUp: () => open(top?.parent),
    ArrowDown: () => open(top && childrenOf(top)[0]),
    ArrowLeft: () => open(sibling(-1)),
    ArrowRight: () => open(sibling(1)),
  });

  const restart = () => {
    top = null;
    plot.redraw();
  };
  plan.on(["holdings"], restart);
  plan.on(["value", "search", "color"], () => plot.redraw());
  const grouping = menu(
    "by",
    GROUPINGS,
    (index) => {
      groupedBy = GROUPINGS[index];
      restart();
    },
    GROUPINGS.indexOf(groupedBy),
  );
  return card("flame", ["Flame graph", grouping, element("span", { class: "faint push" }, "click to zoom")], plot.node);
}
