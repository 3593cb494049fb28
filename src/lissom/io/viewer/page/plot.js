// A line plot with one point for each frame. Its cursor follows the frame, and dragging on it sets the frame.

/** A path through the points. Within one column of pixels it keeps only the extremes and the last. */
function tracePath(xs, ys) {
  let path = "";
  for (let i = 0, joined = false; i < xs.length; i++) {
    if (!Number.isFinite(xs[i] + ys[i])) {
      joined = false;
      continue;
    }
    const start = i;
    while (Math.abs(xs[i + 1] - xs[start]) < 0.5 && Number.isFinite(ys[i + 1])) i++;
    const heights = i === start ? [ys[i]] : [...extent(ys.subarray(start, i + 1)), ys[i]];
    path += `${joined ? "L" : "M"}${xs[start].toFixed(1)} ${ys[start].toFixed(1)}`;
    if (i > start || !joined) path += heights.map((y) => `V${y.toFixed(1)}`).join("");
    joined = true;
  }
  return path;
}

class Plot {
  constructor(state) {
    this.state = state;
    this.values = html("div", { class: "values" });
    this.picture = svg("svg");
    this.area = html("div", { class: "plot" }, this.picture);
    this.picture.onpointerdown = (event) => {
      this.picture.setPointerCapture(event.pointerId);
      this.#seek(event);
    };
    this.picture.onpointermove = (event) => this.picture.hasPointerCapture(event.pointerId) && this.#seek(event);
    new ResizeObserver(() => this.#draw()).observe(this.area);
    state.watch(["frame"], () => this.#moveCursor());
  }

  /**
   * `x` and each curve's `values` have a number for each frame. Optional: `parametric` if x is not time, `log`,
   * a `base` to keep in view in place of 0, a `limit` to rule across, frames to mark as `flagged`, and `readings`
   * that are listed but not drawn.
   */
  show(content) {
    this.content = content;
    this.omitted = new Set();
    this.readouts = [...content.curves, ...(content.readings ?? [])].map((curve) => {
      const number = html("b"), switchable = curve.colour && content.curves.length > 1;
      const mark = curve.colour ? swatch(curve.colour) : "";
      const key = html(switchable ? "button" : "span", {}, mark, curve.name, number);
      if (switchable) {
        key.title = "Show or hide this curve";
        key.onclick = () => {
          this.omitted[key.classList.toggle("off") ? "add" : "delete"](curve);
          this.#draw();
        };
      }
      return { curve, key, number };
    });
    this.values.replaceChildren(...this.readouts.map(({ key }) => key));
    this.#draw();
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.area;
    if (!this.content || width === 0) return;
    const curves = this.content.curves.filter((curve) => !this.omitted.has(curve));
    const { toX, toY, top, bottom, rulings } = layOutPlot(this.content, curves, width, height);
    this.xs = Float64Array.from(this.content.x, toX);
    this.traces = curves.map(({ values, colour }) => ({
      colour,
      ys: Float64Array.from(values, toY),
      dot: svg("circle", { r: 4, fill: colour }),
    }));
    this.cursor = svg("line", { class: "cursor", y1: top, y2: bottom });
    // A flagged frame whose value is not finite is marked at the top.
    const flags = (this.content.flagged ?? []).map((frame) => {
      const y = clamp(this.traces[0].ys[frame], top, bottom) || top;
      return `M${this.xs[frame].toFixed(1)} ${y.toFixed(1)}h0`;
    });
    this.picture.replaceChildren(
      ...rulings,
      ...this.traces.map(({ colour, ys }) =>
        svg("path", { class: "curve", stroke: colour, d: tracePath(this.xs, ys) })),
      svg("path", { class: "flagged", d: [...new Set(flags)].join("") }),
      this.cursor,
      ...this.traces.map(({ dot }) => dot),
    );
    this.#moveCursor();
  }

  #moveCursor() {
    if (!this.xs) return;
    const { frame } = this.state, x = this.xs[frame];
    const place = (node, attributes) => {
      if (!node.toggleAttribute("hidden", !Object.values(attributes).every(Number.isFinite))) assign(node, attributes);
    };
    place(this.cursor, { x1: x, x2: x });
    for (const { dot, ys } of this.traces) place(dot, { cx: x, cy: ys[frame] });
    for (const { curve, number } of this.readouts) number.textContent = formatNumber(curve.values[frame]);
  }

  /** A parametric curve may pass an x twice, so there the height counts too. */
  #seek({ clientX, clientY }) {
    const corner = this.area.getBoundingClientRect(), x = clientX - corner.left, y = clientY - corner.top;
    const rise = (frame) =>
      this.content.parametric ? Math.min(...this.traces.map(({ ys }) => Math.abs(ys[frame] - y))) : 0;
    const frame = nearest(this.xs.length, (i) => Math.hypot(this.xs[i] - x, rise(i)));
    this.state.set({ playing: false, frame });
  }
}
