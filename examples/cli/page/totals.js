// The page for a Poplar report or an out-of-memory message, which give totals and no plan.
import { Plot, drawLine, drawText, themeColor, ticks } from "./canvas.js";
import { byId, card, element, facts } from "./dom.js";
import { formatCount, formatShare, formatSize, formatTick } from "./format.js";
import { adviceCards } from "./panels.js";

/**
 * @param {{low: number, high: number, tiles: number}[]} bins
 * @param {import("./types.js").Summary} summary
 */
function histogramCard(bins, summary) {
  const capacity = summary.tile_capacity_bytes;
  const widest = 1.03 * bins.reduce((most, bin) => Math.max(most, bin.high), capacity ?? 1);
  const tallest = bins.reduce((most, bin) => Math.max(most, bin.tiles), 1);
  /** @param {number} bytes */
  const xOf = (bytes) => 16 + ((plot.width - 32) * bytes) / widest;

  /** @param {CanvasRenderingContext2D} context */
  function draw(context) {
    const floor = plot.height - 20;
    const alert = themeColor("alert");
    for (const bytes of ticks(0, widest, plot.width / 90, true))
      drawText(context, formatTick(bytes), xOf(bytes), floor + 11, "center");
    drawLine(context, [xOf(0), floor, xOf(widest), floor], themeColor("line"));
    for (const bin of bins.filter((other) => other.tiles > 0)) {
      // One tile among a thousand is often the point, so heights are logarithmic.
      const height = ((floor - 18) * Math.log(1 + bin.tiles)) / Math.log(1 + tallest);
      context.fillStyle = capacity != null && bin.low >= capacity ? alert : themeColor("accent");
      context.fillRect(xOf(bin.low), floor - height, Math.max(2, xOf(bin.high) - xOf(bin.low) - 1), height);
      drawText(
        context,
        formatCount(bin.tiles),
        xOf((bin.low + bin.high) / 2),
        floor - height - 8,
        "center",
        themeColor("text"),
      );
    }
    if (capacity == null) return;
    const onLeft = capacity < widest / 2;
    drawLine(context, [xOf(capacity), 0, xOf(capacity), floor], alert, true);
    const caption = `capacity ${formatSize(capacity)}${summary.tile_capacity_derived ? " (derived)" : ""}`;
    drawText(context, caption, xOf(capacity) + (onLeft ? 6 : -6), 8, onLeft ? "left" : "right", alert);
  }

  /** @type {Plot} */
  const plot = new Plot("Histogram of tiles by the memory that they use", draw, (x) => {
    const bin = bins.find((other) => xOf(other.low) <= x && x <= xOf(other.high));
    return bin ? [`${formatCount(bin.tiles)} tiles`, `${formatSize(bin.low)} to ${formatSize(bin.high)}`] : [];
  });
  const node = card(
    "histogram",
    ["Tiles by memory used", element("span", { class: "faint" }, "heights are logarithmic")],
    plot.node,
  );
  node.classList.add("wide");
  return node;
}

/**
 * @param {import("./types.js").Breakdown} breakdown
 * @param {number} index
 */
function breakdownCard(breakdown, index) {
  const total = breakdown.total_bytes ?? breakdown.total_cycles ?? 0;
  const format = breakdown.unit === "bytes" ? formatSize : formatCount;
  const body = element("tbody");
  /**
   * @param {import("./types.js").Row} row
   * @param {boolean} nested
   */
  function add(row, nested) {
    const amount = row[breakdown.unit] ?? 0;
    const share = element("div", { class: "share" });
    share.style.width = `${Math.max(0.5, (100 * amount) / total)}%`;
    body.append(
      element(
        "tr",
        { class: nested ? "nested" : "" },
        element("td", { title: row.label }, row.label),
        element("td", { class: "number", title: formatCount(amount) }, format(amount)),
        element("td", { class: "number" }, formatShare(amount, total)),
        element("td", {}, share),
      ),
    );
    for (const child of row.children) add(child, true);
  }
  for (const row of breakdown.rows) add(row, false);

  const widths = element(
    "colgroup",
    {},
    ...["auto", "96px", "56px", "24%"].map((width) => element("col", { style: `width: ${width}` })),
  );
  const scroller = element(
    "div",
    { class: "scroll", tabindex: "0", style: "max-height: 125px" },
    element("table", {}, widths, body),
  );
  const title = `${breakdown.unit === "bytes" ? "Memory" : "Cycles"} of ${breakdown.subject}`;
  const keys = element("span", { class: "faint" }, `by ${breakdown.by.join(" and ").replace("_", " ")}`);
  return card(`breakdown-${index}`, [title, keys, element("span", { class: "push" }, format(total))], scroller);
}

/**
 * @param {import("./types.js").Summary} summary
 * @returns {[string, string][]}
 */
function figuresOf(summary) {
  if (summary.format !== "poplar")
    return (summary.statistics ?? []).map(({ name, bytes }) => [name, formatSize(bytes)]);
  return [
    ["memory", formatSize(summary.memory_bytes)],
    ["tiles", formatCount(summary.tiles)],
    ["tiles out of memory", formatCount(summary.tiles_out_of_memory)],
    [`tile capacity${summary.tile_capacity_derived ? " (derived)" : ""}`, formatSize(summary.tile_capacity_bytes)],
    ["worst tile", formatSize(summary.worst_tile?.bytes)],
    ["worst over mean (derived)", formatCount(summary.imbalance)],
    ["cycles", formatCount(summary.cycles)],
  ];
}

/** @param {import("./types.js").Details} details */
export function showTotals(details) {
  const cards = (details.breakdowns ?? []).map(breakdownCard);
  if (details.histogram?.length) cards.unshift(histogramCard(details.histogram, details.summary));
  const side = element(
    "aside",
    {},
    card("totals", ["Totals"], facts(figuresOf(details.summary), "figures")),
    ...adviceCards(details),
  );
  byId("view").replaceChildren(element("div", { class: "totals" }, ...cards), side);
}
