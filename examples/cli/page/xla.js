// The page for an XLA module.
import { COLOR_KEYS, Coloring } from "./colors.js";
import { byId, card, element, facts, menu } from "./dom.js";
import { flameCard } from "./flame.js";
import { formatCount, formatSize } from "./format.js";
import { mapCard } from "./map.js";
import { adviceCards, valuePanel } from "./panels.js";
import { Plan } from "./plan.js";
import { tableCard } from "./table.js";
import { timelineCard } from "./timeline.js";

/** @param {import("./types.js").Space} space */
function spaceCard(space) {
  /** @type {[string, number | null][]} */
  const sizes = [
    ["reserved", space.reserved_bytes],
    ["temp", space.temp_bytes],
    ["arguments", space.argument_bytes],
    ["outputs", space.output_bytes],
    ["donated (in both)", space.alias_bytes],
    ["constants", space.constant_bytes],
    ["slack", space.slack_bytes],
    ["peak", space.peak_bytes],
  ];
  const figures = facts(
    sizes.map(([name, size]) => [name, element("span", { title: `${formatCount(size)} bytes` }, formatSize(size))]),
    "figures",
  );
  return card("totals", [`Space ${space.color}${space.on_device ? "" : ", not in device memory"}`], figures);
}

/** @param {Plan} plan */
function searchBox(plan) {
  const input = element("input", {
    id: "search",
    type: "search",
    placeholder: "Search  ( / )",
    "aria-label": "Search",
  });
  input.addEventListener("input", () => plan.search(input.value));
  // Enter goes through the matches, largest first.
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    const matches = [...(plan.matches ?? [])].sort((a, b) => b.size - a.size);
    plan.choose(matches[(matches.findIndex((value) => value === plan.chosen) + 1) % matches.length] ?? null);
  });
  document.onkeydown = (event) => {
    if (event.key === "Escape") plan.choose(null);
    if (event.key !== "/" || event.target === input) return;
    event.preventDefault();
    input.focus();
  };
  return input;
}

/**
 * @param {import("./types.js").Details} details
 * @param {import("./types.js").Space} space
 * @param {HTMLElement} tools
 */
function showSpace(details, space, tools) {
  const plan = new Plan(details, space);
  const coloring = new Coloring(plan);
  const colorMenu = menu(
    "Color",
    COLOR_KEYS,
    (index) => coloring.use(COLOR_KEYS[index]),
    COLOR_KEYS.indexOf(coloring.key),
  );
  tools.replaceChildren(colorMenu, searchBox(plan));

  const overTime = plan.timed
    ? [timelineCard(plan), mapCard(plan, coloring)]
    : [
        card(
          "timeline",
          ["No timeline"],
          element("p", { class: "faint" }, "This dump has no live ranges, so nothing is known about time."),
        ),
      ];
  for (const node of overTime) node.classList.add("wide");
  const grid = element("div", { class: "plan" }, ...overTime, tableCard(plan, coloring), flameCard(plan, coloring));
  if (!plan.timed) grid.style.gridTemplateRows = "auto minmax(0, 1fr)";
  byId("view").replaceChildren(
    grid,
    element("aside", {}, valuePanel(plan), spaceCard(space), ...adviceCards(details, plan)),
  );
}

/**
 * @param {import("./types.js").Details} details
 * @param {import("./types.js").Space[]} spaces
 * @returns {Node[]} its controls
 */
export function showXla(details, spaces) {
  const tools = element("div", { class: "bar" });
  /** @param {import("./types.js").Space} space */
  const weight = (space) => (space.on_device ? space.temp_bytes : -1);
  const first = spaces.reduce((best, space, i) => (weight(space) > weight(spaces[best]) ? i : best), 0);
  showSpace(details, spaces[first], tools);
  const titles = spaces.map((space) => `${space.color}: ${formatSize(space.reserved_bytes)}`);
  return spaces.length === 1
    ? [tools]
    : [menu("Space", titles, (i) => showSpace(details, spaces[i], tools), first), tools];
}
