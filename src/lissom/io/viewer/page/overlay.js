// What is drawn over the canvas and follows the camera: the axes and the names of fixtures and colliders.

function drawAxes(camera, basis) {
  const arms = AXES.map((name, axis) => {
    const direction = basis.map((row) => row[axis]);
    const [x, y, z] = [camera.right, camera.up, camera.back].map((side) => 27 * dot(direction, side));
    return { name, x, y: -y, z };
  });
  byId("axes").replaceChildren(...arms.sort((a, b) => a.z - b.z).flatMap(({ name, x, y }) => [
    svg("line", { x2: x, y2: y, stroke: `var(--${name})`, "stroke-width": 2, "stroke-linecap": "round" }),
    svg("circle", { cx: x, cy: y, r: 8, fill: `var(--${name})` }),
    svg("text", { x, y: y + 3, fill: "var(--card)" }, name),
  ]));
}

/** Where the highest of the points in view appears; nothing if none is. */
function summit(camera, points) {
  const seen = sequence(points.length / 3, (i) => camera.project(pointAt(points, i)))
    .filter(([x, y, depth]) => depth > 0 && x > 0 && x < camera.width && y > 0 && y < camera.height);
  return seen[nearest(seen.length, (i) => seen[i][1])];
}

class Labels {
  /** `entries` are pairs of a name and a colour. */
  constructor(entries) {
    this.items = entries.map(([name, colour]) => {
      const label = html("span", {}, swatch(colour), html("span", { class: "name" }, name));
      const leader = svg("line", { stroke: colour, "stroke-width": 1.5 });
      byId("labels").append(label);
      byId("leaders").append(leader);
      return { label, leader };
    });
  }

  /** Puts each name above its points, and higher still while another is in the way. One without is hidden. */
  place(camera, pointSets) {
    const taken = [], top = byId("tools").offsetHeight + 30;
    this.items.forEach(({ label, leader }, i) => {
      const [x, y] = summit(camera, pointSets[i]) ?? [], visible = x !== undefined;
      for (const node of [label, leader]) node.toggleAttribute("hidden", !visible);
      if (!visible) return;
      const half = label.offsetWidth / 2 + 4;
      const spot = { x: clamp(x + (x - camera.width / 2) / 12, half, camera.width - half), y: y - 38, half };
      const overlaps = (other) => Math.abs(other.x - spot.x) < other.half + half && Math.abs(other.y - spot.y) < 26;
      while (taken.some(overlaps)) spot.y -= 13;
      spot.y = Math.max(spot.y, top);
      while (taken.some(overlaps)) spot.y += 13;
      taken.push(spot);
      Object.assign(label.style, { left: `${spot.x}px`, top: `${spot.y}px` });
      assign(leader, { x1: x, y1: y, x2: spot.x, y2: spot.y + 11 });
    });
  }
}
