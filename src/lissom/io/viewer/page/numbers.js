// Ranges, round numbers, their text, and three-vectors.

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const sequence = (count, make = (i) => i) => Array.from({ length: count }, (_, i) => make(i));

/** [least, greatest] of the finite values in some arrays; [Infinity, -Infinity] if there are none. */
function extent(...arrays) {
  let low = Infinity, high = -Infinity;
  for (const values of arrays) {
    for (const value of values) {
      if (!Number.isFinite(value)) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return [low, high];
}

/** The index below `count` for which `distance` is least. */
function nearest(count, distance) {
  let best = 0, least = Infinity;
  for (let i = 0; i < count; i++) {
    const found = distance(i);
    if (found < least) [best, least] = [i, found];
  }
  return best;
}

/** The closest of 1, 2 and 5 times a power of ten. */
function roundNumber(value) {
  const power = Math.floor(Math.log10(value)), lead = value / 10 ** power;
  return Number(`${lead < 1.5 ? 1 : lead < 3.2 ? 2 : lead < 7 ? 5 : 10}e${power}`);
}

/** About `count` round numbers from low to high. */
function roundTicks(low, high, count) {
  const step = roundNumber((high - low) / count), first = Math.ceil(low / step - 1e-9);
  return sequence(Math.floor(high / step + 1e-9) - first + 1, (i) => (first + i) * step);
}

function formatNumber(value, digits = 4) {
  if (!Number.isFinite(value)) return "–";
  const rounded = Number(value.toPrecision(digits)), size = Math.abs(rounded);
  const text = size === 0 || (size >= 1e-3 && size < 1e6) ? String(rounded) : rounded.toExponential();
  return text.replace("e+", "e").replaceAll("-", "−");
}

const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

const AXES = ["x", "y", "z"];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const times = (factor, a) => [factor * a[0], factor * a[1], factor * a[2]];
const plus = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
const minus = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
const unit = (a) => times(1 / (Math.sqrt(dot(a, a)) || 1), a);
const pointAt = (points, i) => [points[3 * i], points[3 * i + 1], points[3 * i + 2]];
