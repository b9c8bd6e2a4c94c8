// Numbers and names as people read them.

/** @param {number | null | undefined} number */
export function formatCount(number) {
  return number == null ? "unknown" : number.toLocaleString("en-US");
}

/**
 * As XLA and the command write it, down to rounding an exact half to the even digit.
 * @param {number | null | undefined} bytes
 */
export function formatSize(bytes) {
  if (bytes == null) return "unknown";
  if (bytes < 1024) return `${bytes}B`;
  let count = bytes;
  let power = 0;
  for (; count >= 1024 * 1024; power += 1) count = Math.floor(count / 1024);
  const places = power === 0 ? 1 : 2;
  const scaled = count * 10 ** places;
  const digits = Math.floor((scaled + 511 + (Math.floor(scaled / 1024) % 2)) / 1024);
  return `${(digits / 10 ** places).toFixed(places)}${"KMGTPE"[power]}iB`;
}

/** @param {number} bytes */
export function formatExactSize(bytes) {
  return bytes < 1024 ? formatSize(bytes) : `${formatSize(bytes)} (${formatCount(bytes)} bytes)`;
}

/** @param {number} bytes */
export function formatTick(bytes) {
  return formatSize(bytes).replace(/\.0+(?=\D)/, "");
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  return whole === 0 ? "" : `${((100 * part) / whole).toFixed(1)}%`;
}

/** @param {string} path */
export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {string} shape */
export function plainShape(shape) {
  return shape.startsWith("(") ? "(tuple table)" : shape.replace(/^b\((.*)\)$/, "$1").replace(/\{.*/, "");
}
