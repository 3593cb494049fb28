// The key to the bodies' colours. Its parts last, so that its button can be clicked during play.

class Legend {
  constructor(state) {
    this.title = html("b");
    this.bar = html("i");
    this.ticks = html("div");
    this.ramp = html("div", { class: "ramp" }, this.bar, this.ticks);
    this.keys = html("div", { class: "keys" });
    this.range = html("button", { title: "Spread the colours over all frames, or over this one" });
    this.range.onclick = () => state.set({ range: state.range === "all" ? "frame" : "all" });
    state.watch(["range"], () => {
      this.range.textContent = state.range === "all" ? "all frames ⇄" : "this frame ⇄";
    });
    byId("legend").append(this.title, this.ramp, this.range, this.keys);
  }

  show({ label, names }, { stops, low, high }) {
    this.title.textContent = label;
    this.ramp.hidden = this.range.hidden = Boolean(names);
    this.keys.hidden = !names;
    if (names && !this.keys.hasChildNodes()) {
      names.forEach((name, i) =>
        this.keys.append(html("div", {}, swatch(cycle(stops, i)), html("span", { class: "name" }, name))));
    }
    if (names) return;
    // A narrow range far from zero needs more digits to tell its ends apart.
    const digits = clamp(3 + Math.floor(Math.log10(Math.max(-low, high) / (high - low))) || 3, 3, 7);
    const share = (value) => (value - low) / (high - low) || 0;
    const inner = high > low ? roundTicks(low, high, 4).filter((value) => Math.abs(share(value) - 0.5) < 0.36) : [];
    this.bar.style.setProperty("--stops", stops);
    this.ticks.replaceChildren(...[...new Set([high, ...inner.reverse(), low])].map((value) =>
      html("span", { style: `--at: ${100 * share(value)}%` }, formatNumber(value, digits))));
  }
}
