// One color for each scope, source line or pass, the same in every view.

const PALETTE = [
  "#6ba3f0",
  "#f2a65a",
  "#68c49a",
  "#ec8291",
  "#b59af0",
  "#e6cb5c",
  "#5fc4d6",
  "#e494d0",
  "#a7c66b",
  "#c9a184",
];

export const NEUTRAL = "#a9b2c1";

/** @type {Record<string, string>} */
export const KIND_COLORS = {
  argument: PALETTE[2],
  donated: PALETTE[6],
  constant: PALETTE[4],
  output: PALETTE[1],
  other: NEUTRAL,
  temp: PALETTE[0],
};

export const COLOR_KEYS = ["source", "scope", "pass", "role"];

// The last color stands for all the groups that have none of their own.
const OWN_COLORS = PALETTE.length - 1;

export class Coloring {
  /** @param {import("./plan.js").Plan} plan */
  constructor(plan) {
    this.plan = plan;
    this.key = plan.values.some((value) => value.source) ? "source" : "scope";
    /** @type {Map<string, string>} */
    this.colors = new Map();
    this.use(this.key);
  }

  /** @param {import("./types.js").Value} value */
  groupOf(value) {
    if (this.key === "pass") return value.pass === "none" ? null : value.pass;
    if (this.key === "source") return value.source;
    if (this.key === "role") return value.role;
    return value.scope[0].startsWith("(") ? null : value.scope[0];
  }

  /**
   * The groups that take the most room for the longest get the first colors.
   * @param {string} key
   */
  use(key) {
    this.key = key;
    /** @type {Map<string, number>} */
    const areas = new Map();
    for (const value of this.plan.values) {
      const group = this.groupOf(value);
      const area = value.size * ((value.end ?? 0) - (value.start ?? 0) + 1);
      if (group !== null) areas.set(group, (areas.get(group) ?? 0) + area);
    }
    const ranked = [...areas].sort((a, b) => b[1] - a[1]);
    this.colors = new Map(ranked.map(([group], rank) => [group, PALETTE[Math.min(rank, OWN_COLORS)]]));
    this.plan.announce("color");
  }

  /** @param {import("./types.js").Value | null} value */
  of(value) {
    return (value && this.colors.get(this.groupOf(value) ?? "")) ?? NEUTRAL;
  }

  /** @returns {[string, string][]} */
  legend() {
    /** @type {[string, string][]} */
    const entries = [...this.colors]
      .slice(0, OWN_COLORS)
      .map(([group, color]) => [this.key === "source" ? this.plan.shortSource(group) : group, color]);
    if (this.colors.size > OWN_COLORS) entries.push([`${this.colors.size - OWN_COLORS} more`, PALETTE[OWN_COLORS]]);
    if (this.plan.values.some((value) => this.groupOf(value) === null)) entries.push([`no ${this.key}`, NEUTRAL]);
    return entries;
  }
}
