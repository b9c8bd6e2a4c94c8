// The keys that rows are grouped by. Each gives the labels that `highwater peak --by KEY` does.
import { plainShape } from "./format.js";

/** @type {Record<string, (value: import("./types.js").Value, kind: string) => string>} */
const LABELS = {
  source: (value) => value.source ?? value.no_source,
  scope: (value) => value.scope[0],
  shape: (value) => plainShape(value.shape),
  role: (value) => value.role,
  pass: (value) => value.pass,
  kind: (_, kind) => kind,
  opcode: (value) => value.opcode || "(no opcode)",
  type: (value) => plainShape(value.shape).replace(/\[.*/, ""),
};

export const GROUP_KEYS = Object.keys(LABELS);

/**
 * @param {import("./plan.js").Holding} held
 * @param {string} key
 */
export function groupLabel(held, key) {
  return held.value ? LABELS[key](held.value, held.kind) : key === "kind" ? held.kind : held.label;
}

/**
 * @param {import("./plan.js").Holding[]} holdings
 * @param {string} key
 * @returns {{label: string, bytes: number, members: import("./plan.js").Holding[]}[]}
 */
export function groupsOf(holdings, key) {
  const groups = new Map();
  for (const held of holdings) {
    const label = groupLabel(held, key);
    if (!groups.has(label)) groups.set(label, { label, bytes: 0, members: [] });
    groups.get(label).bytes += held.bytes;
    groups.get(label).members.push(held);
  }
  return [...groups.values()].sort((a, b) => b.bytes - a.bytes);
}
