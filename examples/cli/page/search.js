// Finding values by any of their words.
import { element } from "./dom.js";
import { formatCount } from "./format.js";

/** @typedef {import("./types.js").Value} Searched */

/** @type {WeakMap<Searched, string>} */
const wordsOfValue = new WeakMap();

/** @param {Searched} v */
function wordsOf(v) {
  if (!wordsOfValue.has(v)) {
    const words = [v.name, v.argument, v.shape, v.opcode, v.source, v.scope.join("/"), v.pass, v.role];
    wordsOfValue.set(v, `${words.join(" ")} `.toLowerCase());
  }
  return wordsOfValue.get(v) ?? "";
}

/**
 * Those with this very name come first, and then the largest. Null if there is nothing to look for.
 * @param {Searched[]} values
 * @param {string} text
 */
export function findValues(values, text) {
  const words = text
    .toLowerCase()
    .split(/\s+/)
    .map((word) => word.replace(/^%/, ""))
    .filter(Boolean);
  if (words.length === 0) return null;
  // The space after a line's number keeps `layers.py:12` from matching line 120.
  const wanted = words.map((word) => (/:\d+$/.test(word) ? `${word} ` : word));
  /** @param {Searched} value */
  const exactness = (value) => {
    const name = value.name.toLowerCase();
    return words.includes(name) || words.includes(value.argument?.toLowerCase() ?? "")
      ? 2
      : +words.includes(name.replace(/\{.*/, ""));
  };
  return values
    .filter((value) => wanted.every((word) => wordsOf(value).includes(word)))
    .map((value) => ({ value, rank: exactness(value) }))
    .sort((a, b) => b.rank - a.rank || b.value.size - a.value.size)
    .map(({ value }) => value);
}

/** @param {import("./plan.js").Plan} plan */
export function searchBox(plan) {
  const input = element("input", {
    id: "search",
    type: "search",
    placeholder: "Search  ( / )",
    "aria-label": "Search",
  });
  const count = element("span", { id: "matches", class: "faint", role: "status" });
  /** @type {Searched[] | null} */
  let found = null;
  let place = -1;
  const tell = () => {
    const total = formatCount(found?.length);
    count.textContent = !found ? "" : place < 0 ? `${total} found` : `${formatCount(place + 1)} of ${total}`;
  };
  input.addEventListener("input", () => {
    found = findValues(plan.values, input.value);
    place = -1;
    plan.mark(found);
    tell();
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !found?.length) return;
    place = (event.shiftKey ? Math.max(0, place) - 1 + found.length : place + 1) % found.length;
    plan.choose(found[place]);
    tell();
  });
  plan.on(["advice"], () => {
    input.value = "";
    found = null;
    tell();
  });
  document.onkeydown = (event) => {
    if (event.key === "Escape") plan.choose(null);
    if (event.key !== "/" || event.target === input) return;
    event.preventDefault();
    input.focus();
  };
  return element("span", { class: "bar" }, input, count);
}
