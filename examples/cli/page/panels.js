// The side panels: advice, notes, and the chosen value.
import { button, card, element, facts } from "./dom.js";
import { formatCount, formatExactSize, formatSize } from "./format.js";
import { valueLabel } from "./plan.js";

const MOST_USES = 40;

/** @param {(Node | string)[]} items */
function list(items) {
  return element("ul", {}, ...items.map((item) => element("li", {}, item)));
}

/**
 * @param {import("./types.js").Details} details
 * @param {import("./plan.js").Plan} [plan]
 */
export function adviceCards({ advice, problems, notes: moreNotes }, plan) {
  const findings = advice.findings.map((finding) => {
    const saving =
      finding.expected_bytes === null
        ? `Up to ${formatSize(finding.bytes)}`
        : `About ${formatSize(finding.expected_bytes)}`;
    const stake = finding.cycles === null ? saving : `${formatCount(finding.cycles)} cycles`;
    const place = finding.where ?? finding.source;
    const source = place ? element("span", { class: "faint" }, ` ${place}`) : "";
    const first = plan?.values.find((value) => valueLabel(value) === finding.values[0]);
    return element(
      "details",
      {},
      element("summary", {}, element("b", {}, `${stake}: `), `${finding.title}.`, source),
      list(finding.evidence),
      element("p", {}, finding.suggestion),
      finding.cost ? element("p", { class: "faint" }, `Cost: ${finding.cost}`) : "",
      first ? button("Show the largest", () => plan?.choose(first), "link") : "",
    );
  });
  const none = element("p", { class: "faint" }, "No known remedy applies.");
  const notes = [...moreNotes, ...advice.notes].map((note) => element("p", { class: "faint" }, note));
  return [
    ...(problems.length > 0 ? [card("problems", ["Problems"], list(problems))] : []),
    card("advice", ["What could help"], ...(findings.length > 0 ? findings : [none])),
    ...(notes.length > 0 ? [card("notes", ["Notes"], ...notes)] : []),
  ];
}

/**
 * @param {import("./plan.js").Plan} plan
 * @param {import("./types.js").Value} value
 */
function valueCard(plan, value) {
  /** @type {(step: number | null) => Node | string} */
  const stepLink = (step) => (step === null ? "unknown" : button(formatCount(step), () => plan.moveTo(step), "link"));
  const stack = plan.details.stacks[value.stack].map((frame) => `${frame.file}:${frame.line} ${frame.function ?? ""}`);
  const uses = (value.uses ?? [])
    .slice(0, MOST_USES)
    .map((use) => element("span", {}, "step ", stepLink(use.time), `: ${use.name}`));
  const close = button("Close", () => plan.choose(null), "push");
  return card(
    "value",
    ["Value", close],
    element("b", {}, valueLabel(value)),
    facts([
      ["shape", value.shape],
      ["size", formatExactSize(value.size)],
      ["steps", element("span", {}, stepLink(value.start), " to ", stepLink(value.end))],
      ["slot", `offset ${formatCount(value.offset)} of allocation ${value.allocation}`],
      ["opcode", value.opcode || "unknown"],
      ["scope", value.scope.join(" / ")],
      ["pass", value.pass],
    ]),
    element("h3", {}, value.inferred_from ? `Stack, inferred from ${value.inferred_from}` : "Stack"),
    list(stack.length > 0 ? stack : ["not recorded"]),
    element("h3", {}, `Uses: ${formatCount(value.uses?.length)}`),
    list(uses),
  );
}

/**
 * A place that shows the chosen value, and is hidden while there is none.
 * @param {import("./plan.js").Plan} plan
 */
export function valuePanel(plan) {
  const panel = element("div", { hidden: "", "aria-live": "polite" });
  plan.on(["value"], () => {
    panel.hidden = plan.chosen === null;
    panel.replaceChildren(plan.chosen ? valueCard(plan, plan.chosen) : "");
    panel.parentElement?.scrollTo(0, 0);
  });
  return panel;
}
