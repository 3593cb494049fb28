// The mesh and fixtures in stage coordinates: z is up, and the rest shape is centred and one unit across.

/** The stage's axes in the user's coordinates. Up is the axis that is most opposed to gravity. */
function stageBasis(gravity) {
  const pull = sequence(3, (axis) => Number(gravity?.[axis]) || 0);
  const axis = 2 - nearest(3, (i) => -Math.abs(pull[2 - i]));
  const up = sequence(3, (i) => (i !== axis ? 0 : pull[axis] > 0 ? -1 : 1));
  const east = axis === 0 ? [0, 1, 0] : [1, 0, 0];
  return [east, cross(up, east), up];
}

function boundsOf(pointSets) {
  const low = [Infinity, Infinity, Infinity], high = [-Infinity, -Infinity, -Infinity];
  for (const points of pointSets) {
    for (let i = 0; i < points.length; i++) {
      if (points[i] < low[i % 3]) low[i % 3] = points[i];
      if (points[i] > high[i % 3]) high[i % 3] = points[i];
    }
  }
  const size = minus(high, low);
  return { low, high, size, centre: times(0.5, plus(low, high)), diagonal: Math.hypot(...size) || 1 };
}

class Scene {
  constructor(result) {
    this.result = result;
    this.basis = stageBasis(result.run.gravity);
    this.size = boundsOf([result.mesh.rest]).diagonal;
    this.restPoints = this.place(result.mesh.rest);
    this.surface = splitAtCreases(this.restPoints, result.mesh.faces);
    this.solids = result.colliders.filter(({ rest }) => rest?.length).map((solid) => {
      const points = this.place(solid.rest);
      return { ...solid, points, bounds: boundsOf([points]), surface: splitAtCreases(points, solid.faces) };
    });
    const lastSlot = Math.max(0, result.stored.length - 1), last = this.pose(lastSlot, 1);
    this.colliders = new Colliders(this, lastSlot, 1);
    this.seeThrough = this.colliders.solids.map(({ outside, round, bounds }) =>
      !outside || (!round && shareWithin(bounds, last) > 0.5));
  }

  /** rest + scale * displacement, on the stage. */
  place(rest, displacement = null, scale = 1) {
    const points = new Float32Array(rest.length);
    this.basis.forEach((direction, to) => {
      const from = direction.findIndex((part) => part !== 0), factor = direction[from] / this.size;
      for (let i = 0; i < rest.length; i += 3) {
        points[i + to] = factor * (rest[i + from] + (displacement ? scale * displacement[i + from] || 0 : 0));
      }
    });
    return points;
  }

  /** The points of the mesh in a stored frame. */
  pose(slot, scale) {
    return this.place(this.result.mesh.rest, this.result.mesh.motion.read(slot), scale);
  }

  /** The corners of each carrier in a stored frame. */
  corners(slot, scale) {
    return this.result.carriers.map(({ rest, motion }) => this.place(rest, motion.read(slot), scale));
  }

  /** The points of each fixture. A result has no motion for interior vertices, so they follow their mean. */
  fixturePoints(pose, slot, scale) {
    return this.result.fixtures.map(({ name, vertices, inside }) => {
      if (vertices.length > 0) return gather(pose, vertices, 3);
      const mean = this.result.vectors.displacement.find((entry) => entry.name === name)?.values;
      return this.place(inside, inside.map((_, i) => mean?.[3 * this.result.stored[slot] + (i % 3)] ?? 0), scale);
    });
  }

  /**
   * The box around the rest shape, a few dozen frames and the colliders near them, with some of their points and of
   * the carriers' corners that have not drifted far.
   */
  sweep(scale) {
    const slots = this.result.stored.length, samples = Math.min(slots, 40);
    const boxes = [], points = [];
    for (let i = -1; i < samples; i++) {
      const slot = Math.round((i * (slots - 1)) / Math.max(1, samples - 1));
      const pose = i < 0 ? this.restPoints : this.pose(slot, scale);
      const { low, high, centre, diagonal } = boundsOf([pose]);
      boxes.push(low, high);
      for (const all of i < 0 ? [pose] : [pose, ...this.corners(slot, scale)]) {
        const count = all.length / 3, stride = Math.ceil(count / 1000);
        for (let v = (i + 1) % stride; v < count; v += stride) {
          const point = pointAt(all, v);
          if (Math.hypot(...minus(point, centre)) < diagonal) points.push(point);
        }
      }
    }
    const bodies = boundsOf(boxes), moments = this.result.colliders.some(({ poses }) => poses) ? 8 : 0;
    const around = sequence(moments + 1, (i) => Math.round((i * Math.max(0, slots - 1)) / (moments || 1)))
      .flatMap((slot) => new Colliders(this, slot, scale).framed(bodies));
    return { ...boundsOf([...boxes, ...around]), points: [...points, ...around] };
  }

  /** The round scale at which the largest displacement is about a tenth of the scene, and never below 1. */
  magnification() {
    const [, peak] = extent(this.result.series.largest_displacement), wanted = (0.1 * this.size) / peak;
    // Beyond this the motion is rounding error.
    return wanted > 1 && wanted < 1e11 ? roundNumber(wanted) : 1;
  }
}
