// A camera that orbits a target, in stage coordinates. Angles are in degrees, lengths on screen in CSS pixels.

const FOCAL_LENGTH = 3.6; // over half the view's height

class Camera {
  target = [0, 0, 0];
  distance = 3;
  reach = 1; // the size of what there is to see
  width = 1;
  height = 1;

  /** At yaw 0 the camera looks along y. */
  aim(yaw, pitch) {
    const [around, above] = [yaw, pitch].map((degrees) => (degrees * Math.PI) / 180);
    this.back = [Math.sin(around) * Math.cos(above), -Math.cos(around) * Math.cos(above), Math.sin(above)];
    this.right = [Math.cos(around), Math.sin(around), 0];
    this.up = cross(this.back, this.right);
  }

  get eye() {
    return plus(this.target, times(this.distance, this.back));
  }

  get pixelsPerUnit() {
    return (FOCAL_LENGTH * this.height) / (2 * this.distance);
  }

  /** Moves the picture by so many pixels. */
  pan(x, y) {
    this.target = plus(this.target, times(1 / this.pixelsPerUnit, minus(times(y, this.up), times(x, this.right))));
  }

  /** Multiplies the distance, keeping what lies under the pixel (x, y) in place. */
  zoom(factor, x, y) {
    this.pan(this.width / 2 - x, this.height / 2 - y);
    this.distance = clamp(this.distance * factor, 0.002, 50 * this.reach);
    this.pan(x - this.width / 2, y - this.height / 2);
  }

  /** Fills the view, less its margins, with a sweep's points. Perspective makes that take a few rounds. */
  fit({ centre, diagonal, points }, { left, right, top, bottom }) {
    const room = [this.width - left - right, this.height - top - bottom].map((length) => Math.max(length, 50));
    this.target = centre;
    this.distance = 3 * diagonal;
    for (let round = 0; round < 6; round++) {
      const seen = points.map((point) => this.project(point));
      const [xs, ys] = [0, 1].map((axis) => extent(seen.map((pixel) => pixel[axis])));
      this.pan((this.width - xs[0] - xs[1]) / 2, (this.height - ys[0] - ys[1]) / 2);
      const fill = Math.max((xs[1] - xs[0]) / room[0], (ys[1] - ys[0]) / room[1]);
      this.distance = Math.max(this.distance * fill, diagonal);
    }
    this.pan((left - right) / 2, (top - bottom) / 2);
  }

  /** [x, y, depth] */
  project(point) {
    const offset = minus(point, this.target), depth = this.distance - dot(offset, this.back);
    const scale = (FOCAL_LENGTH * this.height) / (2 * depth);
    return [this.width / 2 + scale * dot(offset, this.right), this.height / 2 - scale * dot(offset, this.up), depth];
  }

  /** From the stage to clip space, by columns. */
  matrix() {
    const near = this.distance / 20, far = this.distance + 8 * this.reach, eye = this.eye;
    const row = (axis, factor, shift = 0) => [...times(factor, axis), shift - factor * dot(axis, eye)];
    const rows = [
      row(this.right, (FOCAL_LENGTH * this.height) / this.width),
      row(this.up, FOCAL_LENGTH),
      row(this.back, (far + near) / (near - far), (2 * far * near) / (near - far)),
      row(this.back, -1),
    ];
    return sequence(16, (i) => rows[i % 4][i >> 2]);
  }
}
