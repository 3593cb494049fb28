// The axes of a plot.

/** An axis has `ticks`, their `label(value)`, and `share(value)`, which runs from 0 to 1 along it. */
function linearAxis([low, high], tickCount, padding) {
  if (!(low <= high)) low = high = 0;
  const margin = high > low ? padding * (high - low) : Math.abs(high) || 1;
  [low, high] = [low - margin, high + margin];
  const label = (value) => formatNumber(value, 7);
  return { ticks: roundTicks(low, high, tickCount), label, share: (value) => (value - low) / (high - low) };
}

/** Zero has no logarithm. It gets a tick of its own, below the least power of ten. */
function logAxis(arrays, tickCount) {
  let [low, high] = extent(...arrays.map((values) => values.map(Math.log10)));
  if (!(low <= high)) low = high = 0;
  const step = Math.max(1, Math.ceil((high - low + 1) / tickCount));
  const hasZero = arrays.some((values) => values.includes(0));
  high = Math.ceil(high + 0.1);
  const steps = Math.ceil((high - low) / step), bottom = high - step * (steps + hasZero);
  const ticks = [...sequence(steps + 1, (i) => 10 ** (high - i * step)), ...(hasZero ? [0] : [])];
  const label = (value) => (value === 0 ? "0" : `1e${Math.round(Math.log10(value))}`.replace("-", "−"));
  return { ticks, label, share: (value) => (value === 0 ? 0 : (Math.log10(value) - bottom) / (high - bottom)) };
}

/** Where values fall in a plot of this size, and the `rulings`: its lines and their labels. */
function layOutPlot({ x, log, limit, parametric, base = 0 }, curves, width, height) {
  const all = curves.map(({ values }) => values), limits = limit > 0 ? [limit] : [], rows = clamp(height / 36, 3, 6);
  const across = linearAxis(extent(x), width / 85, parametric ? 0.03 : 0);
  const upward = log ? logAxis([...all, limits], rows) : linearAxis(extent([base], ...all), rows, 0.06);
  const longestLabel = Math.max(...upward.ticks.map((tick) => upward.label(tick).length));
  const left = Math.max(44, 10 + 6.3 * longestLabel), right = width - 12, top = 8, bottom = height - 20;
  const toX = (value) => left + (right - left) * across.share(value);
  const toY = (value) => bottom - (bottom - top) * upward.share(value);
  const rule = (kind, y) => svg("line", { class: kind, x1: left, x2: right, y1: y, y2: y });
  const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const rulings = [
    ...upward.ticks.map((tick) => rule("rule", toY(tick))),
    ...upward.ticks.map((tick) => text(left - 7, toY(tick) + 3.5, "end", upward.label(tick))),
    ...across.ticks.map((tick) => text(toX(tick), height - 5, "middle", across.label(tick))),
    text(0, height - 5, "start", parametric ? "" : "time"),
    ...limits.map((value) => rule("limit", toY(value))),
  ];
  return { toX, toY, top, bottom, rulings };
}
