// What holds the memory at the chosen step, as a sortable table.
import { button, card, element, swatch } from "./dom.js";
import { fileName, formatCount, formatShare, formatSize, plainShape } from "./format.js";

/** @typedef {import("./plan.js").Holding} Held */

const ROWS_AT_A_TIME = 100;

/** @type {{title: string, width: string, numeric?: boolean, of: (held: Held) => string | number}[]} */
const COLUMNS = [
  { title: "Size", width: "76px", numeric: true, of: (held) => held.bytes },

  { title: "Value", width: "auto", of: (held) => held.label },
  { title: "Shape", width: "24%", of: (held) => (held.value ? plainShape(held.value.shape) : "") },
  { title: "Source", width: "22%", of: (held) => fileName(held.value?.source ?? "") },
  { title: "Kind", width: "70px", of: (held) => (held.value ? held.kind : "") },
];

/**
 * @param {import("./plan.js").Plan} plan
 * @param {import("./colors.js").Coloring} coloring
 */
export function tableCard(plan, coloring) {
  let sortedBy = COLUMNS[0];
  let direction = -1;
  let pending = false;
  /** @type {Held[]} */
  let rows = [];
  const body = element("tbody");
  const status = element("span", { class: "faint" });
  const title = element("span");

  /** @param {Held} held */
  function rowOf(held) {
    const [, , shape, source, kind] = COLUMNS.map((column) => String(column.of(held)));
    const inferred = held.value?.inferred_from ? " (inferred)" : "";
    const exact = `${formatCount(held.bytes)} bytes, ${formatShare(held.bytes, plan.space.reserved_bytes)}`;
    const row = element(
      "tr",
      held.value ? { tabindex: body.rows.length === 0 ? "0" : "-1" } : { class: "faint" },
      element("td", { class: "number", title: exact }, formatSize(held.bytes)),
      element("td", { title: held.label }, swatch(coloring.of(held.value)), held.label),
      element("td", { title: shape }, shape),
      element(
        "td",
        { title: (held.value?.source ?? "") + inferred },
        inferred ? element("i", {}, `~${source}`) : source,
      ),
      element("td", {}, kind),
    );
    row.addEventListener("click", () => plan.choose(held.value));
    return row;
  }

  function markChosen() {
    [...body.rows].forEach((row, i) =>
      row.setAttribute("aria-selected", String(!!plan.chosen && rows[i].value === plan.chosen)),
    );
  }

  function showMore() {
    for (const held of rows.slice(body.rows.length, body.rows.length + ROWS_AT_A_TIME)) body.append(rowOf(held));
    if (!body.querySelector('[tabindex="0"]')) body.querySelector("[tabindex]")?.setAttribute("tabindex", "0");
    markChosen();
  }

  function fill() {
    pending = false;
    const keyed = plan
      .holdings()
      .filter((held) => !plan.isDimmed(held.value))
      .map((held) => ({ held, key: sortedBy.of(held) }));
    keyed.sort((a, b) => (a.key === b.key ? b.held.bytes - a.held.bytes : a.key < b.key ? -direction : direction));
    rows = keyed.map(({ held }) => held);
    const elsewhere = plan.matches ? `, of ${formatCount(plan.matches.size)} matches at any step` : "";
    const place = plan.step === plan.space.peak_time ? "At the peak" : `At step ${formatCount(plan.step)}`;
    title.textContent = plan.timed ? place : "Reserved";
    status.textContent = `${formatCount(rows.length)} rows, ${formatSize(rows.reduce((sum, held) => sum + held.bytes, 0))}${elsewhere}`;
    body.replaceChildren();
    showMore();
    headers.forEach((header, i) => {
      header.setAttribute("aria-sort", COLUMNS[i] !== sortedBy ? "none" : direction < 0 ? "descending" : "ascending");
    });
  }

  const headers = COLUMNS.map((column) => {
    const sort = () => {
      direction = column === sortedBy ? -direction : column.numeric ? -1 : 1;
      sortedBy = column;
      fill();
    };
    const header = element("th", { class: column.numeric ? "number" : "" }, button(column.title, sort, "link"));
    header.style.width = column.width;
    return header;
  });

  const scroller = element(
    "div",
    { class: "scroll" },
    element("table", {}, element("thead", {}, element("tr", {}, ...headers)), body),
  );
  scroller.addEventListener("scroll", () => {
    if (scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight) showMore();
  });
  body.addEventListener("keydown", (event) => {
    const row = /** @type {HTMLTableRowElement} */ (event.target);
    const by = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (event.key === "Enter") row.click();
    if (by === 0) return;
    event.preventDefault();
    const choosable = /** @type {HTMLElement[]} */ ([...body.querySelectorAll("[tabindex]")]);
    choosable[choosable.indexOf(row) + by]?.focus();
  });

  // Dragging along the timeline changes the step faster than the screen refreshes.
  plan.on(["holdings", "search", "color"], () => {
    if (!pending) requestAnimationFrame(fill);
    pending = true;
  });
  plan.on(["value"], () => {
    const place = rows.findIndex((held) => held.value !== null && held.value === plan.chosen);
    while (place >= body.rows.length && place < 20 * ROWS_AT_A_TIME) showMore();
    markChosen();
    body.rows[place]?.scrollIntoView({ block: "nearest" });
  });
  fill();
  return card("table", [title, status], scroller);
}
