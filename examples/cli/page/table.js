// What holds the memory at the chosen step, as a sortable table of values or of their totals by a key.
import { button, card, element, menu, swatch, tail, withDetail } from "./dom.js";
import { formatCount, formatShare, formatSize, plainShape } from "./format.js";
import { GROUP_KEYS, groupLabel, groupsOf } from "./groups.js";
import { describeValue } from "./plan.js";

/** @typedef {import("./plan.js").Holding} Held */
/** @typedef {Held | ReturnType<typeof groupsOf>[number]} Line */

const ROWS_AT_A_TIME = 100;

/** @type {{title: string, look: string, of: (held: Held) => string | number}[]} */
const COLUMNS = [
  { title: "Size", look: "number size", of: (held) => held.bytes },
  { title: "Value", look: "", of: (held) => held.label },
  { title: "Shape", look: "shape", of: (held) => (held.value ? plainShape(held.value.shape) : "") },
  { title: "Source", look: "source", of: (held) => held.value?.source ?? "" },
  { title: "Kind", look: "kind", of: (held) => (held.value ? held.kind : "") },
];

class HoldingsTable {
  /**
   * @param {import("./plan.js").Plan} plan
   * @param {import("./colors.js").Coloring} coloring
   */
  constructor(plan, coloring) {
    this.plan = plan;
    this.coloring = coloring;
    this.sortedBy = COLUMNS[0];
    this.direction = -1;
    this.key = "value";
    /** The labels of the groups that show their values. @type {Set<string>} */
    this.opened = new Set();
    /** @type {Line[]} */
    this.lines = [];
    this.body = element("tbody");
    this.title = element("span");
    this.status = element("span", { class: "faint" });
    this.headers = COLUMNS.map((column) =>
      element(
        "th",
        { class: column.look },
        button(column.title, () => this.sortBy(column), "link"),
      ),
    );
  }

  /** @param {typeof COLUMNS[number]} column */
  sortBy(column) {
    this.direction = column === this.sortedBy ? -this.direction : column === COLUMNS[0] ? -1 : 1;
    this.sortedBy = column;
    this.fill();
  }

  /**
   * @param {number} bytes
   * @param {(Node | string)[][]} others the contents of the cells after the size
   */
  rowWith(bytes, others) {
    const exact = `${formatCount(bytes)} bytes, ${formatShare(bytes, this.plan.space.reserved_bytes)}`;
    const cells = others.map((contents, i) =>
      element("td", { class: COLUMNS[i + 1].look }, element("div", { class: "cell" }, ...contents)),
    );
    return element(
      "tr",
      { tabindex: "-1" },
      element("td", { class: "number", title: exact }, formatSize(bytes)),
      ...cells,
    );
  }

  /** @param {Held} held */
  valueRow(held) {
    const { value } = held;
    const source = value?.source ? `${value.inferred_from ? "~" : ""}${this.plan.shortSource(value.source)}` : "";
    const name = [swatch(this.coloring.of(value)), tail(held.label)];
    const row = this.rowWith(held.bytes, [
      name,
      [String(COLUMNS[2].of(held))],
      [tail(source)],
      [String(COLUMNS[4].of(held))],
    ]);
    row.classList.toggle("faint", !value);
    row.classList.toggle("member", this.key !== "value");
    row.addEventListener("click", () => this.plan.choose(value));
    return withDetail(row, value ? describeValue(value) : [held.label, row.cells[0].title]);
  }

  /** @param {ReturnType<typeof groupsOf>[number]} group */
  groupRow({ label, bytes, members }) {
    const count = members.filter((held) => held.value).length;
    const values = count === 0 ? "" : `${formatCount(count)} value${count === 1 ? "" : "s"}`;
    const row = this.rowWith(bytes, [
      [tail(label)],
      [values],
      [formatShare(bytes, this.plan.space.reserved_bytes)],
      [],
    ]);
    row.classList.add("group");
    row.setAttribute("aria-expanded", String(this.opened.has(label)));
    row.addEventListener("click", () => {
      if (!this.opened.delete(label)) this.opened.add(label);
      const place = row.sectionRowIndex;
      this.fill();
      this.showUpTo(place)?.focus();
    });
    return withDetail(row, [label, row.cells[0].title]);
  }

  /** @param {number} place */
  showUpTo(place) {
    const wanted = Math.min(this.lines.length, ROWS_AT_A_TIME * (1 + Math.floor(place / ROWS_AT_A_TIME)));
    for (const line of this.lines.slice(this.body.rows.length, wanted)) {
      const row = "members" in line ? this.groupRow(line) : this.valueRow(line);
      row.setAttribute("aria-selected", String(this.isChosen(line)));
      if (this.body.rows.length === 0) row.tabIndex = 0;
      this.body.append(row);
    }
    return this.body.rows[place];
  }

  /** @param {Line} line */
  isChosen(line) {
    return "value" in line && line.value !== null && line.value === this.plan.chosen;
  }

  fill() {
    const { plan, direction } = this;
    const keyed = plan
      .holdings()
      .filter((held) => !plan.isDimmed(held.value))
      .map((held) => ({ held, key: this.sortedBy.of(held) }));
    keyed.sort((a, b) => (a.key === b.key ? b.held.bytes - a.held.bytes : a.key < b.key ? -direction : direction));
    const shown = keyed.map(({ held }) => held);
    /** @type {(group: ReturnType<typeof groupsOf>[number]) => Line[]} */
    const unfold = (group) => (this.opened.has(group.label) ? [group, ...group.members] : [group]);
    this.lines = this.key === "value" ? shown : groupsOf(shown, this.key).flatMap(unfold);

    const elsewhere = plan.matches ? `, of ${formatCount(plan.matches.size)} marked at any step` : "";
    const place = plan.step === plan.space.peak_time ? "At the peak" : `At step ${formatCount(plan.step)}`;
    const total = formatSize(shown.reduce((sum, held) => sum + held.bytes, 0));
    this.title.textContent = plan.timed ? place : "Reserved";
    this.status.textContent = `${formatCount(shown.length)} rows, ${total}${elsewhere}`;
    this.body.replaceChildren();
    this.showUpTo(0);
    this.headers.forEach((header, i) => {
      header.setAttribute(
        "aria-sort",
        COLUMNS[i] !== this.sortedBy ? "none" : direction < 0 ? "descending" : "ascending",
      );
    });
  }

  /** Returns the chosen value's row, after making it. Rows are dear, so one far down is moved up instead. */
  revealChosen() {
    const held = this.plan.holdings().find((other) => this.isChosen(other));
    if (held && this.key !== "value") this.opened.add(groupLabel(held, this.key));
    this.fill();
    const place = this.lines.findIndex((line) => this.isChosen(line));
    if (place < 20 * ROWS_AT_A_TIME) return this.showUpTo(place);
    this.lines.unshift(...this.lines.splice(place, 1));
    this.body.replaceChildren();
    return this.showUpTo(0);
  }
}

/**
 * @param {import("./plan.js").Plan} plan
 * @param {import("./colors.js").Coloring} coloring
 */
export function tableCard(plan, coloring) {
  const table = new HoldingsTable(plan, coloring);
  const { body } = table;
  const head = element("thead", {}, element("tr", {}, ...table.headers));
  const scroller = element("div", { class: "scroll" }, element("table", {}, head, body));
  scroller.addEventListener("scroll", () => {
    if (scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight) table.showUpTo(body.rows.length);
  });
  body.addEventListener("keydown", (event) => {
    const row = /** @type {HTMLTableRowElement} */ (event.target);
    if (event.key === "Enter") row.click();
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    table.showUpTo(row.sectionRowIndex + (event.key === "ArrowDown" ? 1 : -1))?.focus();
  });

  // Dragging along the timeline changes the step faster than the screen refreshes.
  let pending = 0;
  plan.on(["holdings", "marks", "color"], () => {
    cancelAnimationFrame(pending);
    pending = requestAnimationFrame(() => table.fill());
  });
  plan.on(["value"], () => {
    cancelAnimationFrame(pending);
    const focused = [...body.rows].findIndex((row) => row === document.activeElement);
    const row = table.revealChosen();
    if (focused >= 0) (row ?? table.showUpTo(focused))?.focus({ preventScroll: true });
    if (!row) return;
    // Only the table scrolls, and its header covers the top of it.
    const highest = row.offsetTop - head.offsetHeight;
    scroller.scrollTop = Math.min(
      highest,
      Math.max(scroller.scrollTop, row.offsetTop + row.offsetHeight - scroller.clientHeight),
    );
  });

  const keys = ["value", ...GROUP_KEYS];
  const grouping = menu("Group by", keys, (index) => {
    table.key = keys[index];
    table.opened.clear();
    table.fill();
  });
  table.fill();
  return card("table", [table.title, grouping, table.status], scroller);
}
