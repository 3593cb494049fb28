// The colliders on the stage. A plane is cut to the motion's size, and at the other planes.

const COLLIDER_COLOUR = "#9aa7bb";

const heightOver = ({ normal, offset }, point) => dot(normal, point) - offset;
const footOn = (plane, point) => minus(point, times(heightOver(plane, point), plane.normal));

/** The part of a convex polygon that lies in front of a plane. */
function clipPolygon(corners, plane) {
  return corners.flatMap((corner, i) => {
    const next = cycle(corners, i + 1), [here, there] = [corner, next].map((end) => heightOver(plane, end) + 1e-6);
    const crossing = plus(corner, times(here / (here - there), minus(next, corner)));
    return [...(here >= 0 ? [corner] : []), ...(here >= 0 !== there >= 0 ? [crossing] : [])];
  });
}

/** What a collider's pose in a stored frame does to a point, or with `weight` 0 to a direction. */
function displacementBy(poses, slot, point, weight = 1) {
  const [x, y, z, shift] = sequence(4, (i) => pointAt(poses, 4 * slot + i));
  return sequence(3, (axis) => dot([x[axis], y[axis], z[axis]], point) + weight * shift[axis] - point[axis]);
}

/** The colliders as they stand in a stored frame. */
class Colliders {
  constructor(scene, slot, scale) {
    const { colliders } = scene.result;
    const move = ({ poses }, point, weight) =>
      (poses?.length ? plus(point, times(scale, displacementBy(poses, slot, point, weight))) : point);
    this.planes = colliders.filter(({ normal }) => normal).map((plane) => {
      const normal = unit(move(plane, plane.normal, 0)), foot = move(plane, times(plane.offset, plane.normal));
      const { name, poses } = plane, offset = dot(normal, foot) / scene.size;
      return { name, poses, offset, normal: scene.basis.map((axis) => dot(axis, normal)) };
    });
    this.solids = scene.solids.map((solid) => {
      if (!solid.poses?.length) return solid;
      // The move is affine, so four points give it for all.
      const origin = move(solid, [0, 0, 0]), { rest } = solid;
      const [x, y, z] = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map((axis) => move(solid, axis, 0));
      const points = scene.place(rest.map((_, i) => {
        const axis = i % 3, at = i - axis;
        return origin[axis] + x[axis] * rest[at] + y[axis] * rest[at + 1] + z[axis] * rest[at + 2];
      }));
      return { ...solid, points, bounds: boundsOf([points]) };
    });
  }

  /** Points that the view should hold beside the bodies' sweep: those of the colliders that do not dwarf it. */
  framed(sweep) {
    const grown = (bounds) => boundsOf([bounds.low, bounds.high, sweep.low, sweep.high]);
    const solids = this.solids.filter(({ bounds }) => grown(bounds).diagonal < 4 * sweep.diagonal);
    const feet = this.planes.map((plane) => footOn(plane, sweep.centre))
      .filter((foot) => Math.hypot(...minus(foot, sweep.centre)) < 1.5 * sweep.diagonal);
    return [...feet, ...solids.flatMap((solid) => samplePoints(solid.points))];
  }

  /** The level plane that stands in for the ground grid, if there is one. */
  floor(sweep) {
    const level = this.planes.filter(({ normal, offset, poses }) =>
      normal[2] > 1 - 1e-9 && offset > sweep.low[2] - 1e-3 && !poses);
    return level[nearest(level.length, (i) => -level[i].offset)];
  }

  /** Each plane's polygon about the sweep, with its centre and the axes of its grid. */
  patches(sweep, radius) {
    return this.planes.map((plane) => {
      const centre = footOn(plane, sweep.centre);
      const across = unit(cross(Math.abs(plane.normal[1]) < 0.9 ? [0, 1, 0] : [1, 0, 0], plane.normal));
      const along = cross(plane.normal, across);
      const square = [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([x, y]) =>
        plus(centre, times(radius, plus(times(x, across), times(y, along)))));
      const corners = this.planes.filter((other) => other !== plane).reduce(clipPolygon, square);
      return { ...plane, centre, across, along, corners };
    });
  }

  /** For each plane and then each solid, the points above which its name may stand. */
  anchors(sweep, radius) {
    // These lead away to the left in the opening view, so a floor's name stands as far from the bodies as fits.
    const aside = sequence(8, (i) => plus(sweep.centre, times(((i + 1) * radius) / 8, [-0.55, -0.2, 0])));
    const onPlanes = this.patches(sweep, 0.35 * radius).map((patch) => {
      if (patch.normal[2] > 0.5) return aside.flatMap((point) => footOn(patch, point));
      return patch.corners.flatMap((corner, i) => times(0.5, plus(corner, cycle(patch.corners, i + 1))));
    });
    const onSolids = this.solids.map(({ points, bounds: { low, high } }) => {
      const near = samplePoints(points).filter((point) => Math.hypot(...minus(point, sweep.centre)) < 0.6 * radius);
      // One that dwarfs the motion may have no vertex in view.
      const onBounds = (point) => point.map((x, axis) => clamp(x, low[axis], high[axis]));
      return near.length > 0 ? near.flat() : aside.flatMap(onBounds);
    });
    return [...onPlanes, ...onSolids];
  }
}

/** At most about a thousand of the points. */
function samplePoints(points) {
  const count = points.length / 3, stride = Math.ceil(count / 1000);
  return sequence(Math.ceil(count / stride), (i) => pointAt(points, i * stride));
}

/** The share of a pose's points that lie within the bounds, as in a cup. */
function shareWithin({ low, high }, pose) {
  const points = samplePoints(pose);
  return points.filter((point) => point.every((x, axis) => low[axis] < x && x < high[axis])).length / points.length;
}
