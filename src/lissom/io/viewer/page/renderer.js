// Draws a scene: the ground and its shadow, the colliders, the bodies, their lines and carriers, the rest shape and the
// fixtures.

const SHADOW_SIZE = 512;
const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

class Renderer {
  constructor(gl, scene) {
    this.gl = gl;
    this.scene = scene;
    this.use = Object.fromEntries(Object.entries(SHADERS).map(([name, pair]) => [name, compileProgram(gl, pair)]));
    this.shadows = [createTarget(gl, SHADOW_SIZE), createTarget(gl, SHADOW_SIZE)];
    this.square = Object.assign(new Geometry(gl), { vertexCount: 4 });
    const geometry = ({ surface: { triangles, edges, creases } }) => new Geometry(gl, { triangles, edges, creases });
    this.body = geometry(scene);
    this.ghost = geometry(scene);
    this.beads = scene.result.fixtures.map(() => new Geometry(gl));
    this.carriers = scene.result.carriers.map(({ edges }) => new Geometry(gl, { edges }));
    this.#shape(this.ghost, scene.restPoints, scene.surface);
    const { planes, solids } = scene.colliders;
    this.planes = planes.map(() => new Geometry(gl));
    this.solids = solids.map(geometry);
    solids.forEach(({ points, surface }, i) => this.#shape(this.solids[i], points, surface));
  }

  #shape(geometry, pose, { source, triangles }) {
    const points = gather(pose, source, 3);
    geometry.setAttribute(0, 3, points);
    geometry.setAttribute(1, 3, vertexNormals(points, triangles));
  }

  /** `ground` is a square: its centre, half its side as `radius`, the `spacing` of its grid, and the `planes`. */
  setPose(pose, fixturePoints, solids, ground) {
    this.ground = ground;
    this.#shape(this.body, pose, this.scene.surface);
    solids.forEach((solid, i) => solid.poses && this.#shape(this.solids[i], solid.points, solid.surface));
    this.beads.forEach((beads, i) => beads.setAttribute(0, 3, fixturePoints[i]));
    this.planes.forEach((plane, i) => plane.setAttribute(0, 3, Float32Array.from(ground.planes[i].corners.flat())));
    this.#castShadow();
  }

  setCorners(corners) {
    this.carriers.forEach((carrier, i) => carrier.setAttribute(0, 3, corners[i]));
  }

  /** `shades` holds each vertex's place on the ramp of `stops`. */
  setColours(stops, shades) {
    const pixels = Uint8ClampedArray.from(stops.flatMap((stop) => [...channels(stop), 1]), (part) => 255 * part);
    this.gl.deleteTexture(this.ramp ?? null);
    this.ramp = createTexture(this.gl, stops.length, 1, pixels);
    this.body.setAttribute(2, 1, gather(shades, this.scene.surface.source, 1));
  }

  #castShadow() {
    const { gl, use, shadows, ground: { centre: [x, y, z], radius } } = this;
    gl.viewport(0, 0, SHADOW_SIZE, SHADOW_SIZE);
    gl.bindFramebuffer(gl.FRAMEBUFFER, shadows[0].framebuffer);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.enable(gl.BLEND);
    gl.blendEquation(gl.MAX);
    const matrix = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, -x, -y, 0, radius];
    use.occluder({ matrix, ground: z, reach: radius });
    this.body.draw(gl.TRIANGLES, "triangles");
    gl.disable(gl.BLEND);
    [[1.3 / SHADOW_SIZE, 0], [0, 1.3 / SHADOW_SIZE]].forEach((stride, pass) => {
      gl.bindFramebuffer(gl.FRAMEBUFFER, shadows[1 - pass].framebuffer);
      gl.bindTexture(gl.TEXTURE_2D, shadows[pass].texture);
      use.blur({ matrix: IDENTITY, stride });
      this.square.draw(gl.TRIANGLE_STRIP);
    });
  }

  draw(camera, { ghost, wireframe, fixtures, colliders, carriers }) {
    const { gl, use } = this, { eye, right, up, back } = camera;
    const lift = 2.5 / camera.pixelsPerUnit;
    const view = { matrix: camera.matrix(), eye, right, up, back, lift, ink: themeColour("--ink") };
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.enable(gl.BLEND);
    gl.blendEquation(gl.FUNC_ADD);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.disable(gl.DEPTH_TEST);
    if (eye[2] > this.ground.centre[2] && !(colliders && this.ground.isReplaced)) this.#drawGround(view);

    gl.enable(gl.DEPTH_TEST);
    if (colliders) this.#drawColliders(view, false);
    gl.depthMask(true);
    gl.bindTexture(gl.TEXTURE_2D, this.ramp);
    use.body(view);
    this.body.draw(gl.TRIANGLES, "triangles");
    gl.depthMask(false);
    use.line({ ...view, ink: [0.02, 0.03, 0.08], opacity: wireframe ? 0.55 : 0.3 });
    this.body.draw(gl.LINES, wireframe ? "edges" : "creases");
    if (carriers) this.#drawCarriers(view);
    if (colliders) this.#drawColliders(view, true);
    if (ghost) this.#drawGhost(view);
    if (fixtures) this.#drawBeads(view, camera);
  }

  #drawGround(view) {
    const { gl, ground: { centre, radius, spacing } } = this, columns = view.matrix;
    // The camera's matrix times that which takes the unit square onto the ground.
    const matrix = columns.map((entry, i) =>
      i < 12 ? radius * entry : entry + dot(centre, [columns[i - 12], columns[i - 8], columns[i - 4]]));
    gl.bindTexture(gl.TEXTURE_2D, this.shadows[0].texture);
    this.use.ground({ ...view, matrix, cells: radius / spacing });
    this.square.draw(gl.TRIANGLE_STRIP);
  }

  /** The opaque ones, or else those that would hide the bodies: containers, and planes seen from behind. */
  #drawColliders(view, seeThrough) {
    const { gl, use, ground: { centre, radius, spacing, planes } } = this;
    const shared = { ...view, ground: [...centre, radius], paint: channels(COLLIDER_COLOUR) };
    gl.bindTexture(gl.TEXTURE_2D, this.shadows[0].texture);
    planes.forEach((plane, i) => {
      if (heightOver(plane, view.eye) < 0 !== seeThrough) return;
      const { centre: middle, across, along, normal } = plane;
      const opacity = seeThrough ? 0.3 : 1;
      use.plane({ ...shared, middle, across, along, facing: normal, cells: radius / spacing, opacity });
      this.planes[i].draw(gl.TRIANGLE_FAN);
    });
    const solids = this.solids.filter((_, i) => this.scene.seeThrough[i] === seeThrough);
    // A container's floor may lie in a plane.
    gl.enable(gl.POLYGON_OFFSET_FILL);
    gl.polygonOffset(0, -1);
    use.solid({ ...shared, opacity: seeThrough ? 0.13 : 1 });
    for (const solid of solids) solid.draw(gl.TRIANGLES, "triangles");
    gl.disable(gl.POLYGON_OFFSET_FILL);
    gl.depthMask(false);
    use.line({ ...view, opacity: 0.35 });
    for (const solid of solids) solid.draw(gl.LINES, "creases");
  }

  /** Most edges run inside their body, so hidden ones show faintly. */
  #drawCarriers(view) {
    const { gl, use } = this;
    for (const [test, opacity] of [[gl.GREATER, 0.15], [gl.LESS, 1]]) {
      gl.depthFunc(test);
      use.line({ ...view, opacity, ink: channels(CARRIER_COLOUR) });
      for (const carrier of this.carriers) carrier.draw(gl.LINES, "edges");
    }
  }

  #drawGhost(view) {
    const { gl, use } = this;
    gl.enable(gl.POLYGON_OFFSET_FILL);
    gl.polygonOffset(2, 64); // where the two coincide, the body wins
    use.ghost(view);
    this.ghost.draw(gl.TRIANGLES, "triangles");
    gl.disable(gl.POLYGON_OFFSET_FILL);
    use.line({ ...view, opacity: 0.4 });
    this.ghost.draw(gl.LINES, "creases");
  }

  /** Hidden beads show faintly through the body, so that a fixture can be found from any side. */
  #drawBeads(view, camera) {
    const { gl, use } = this;
    const size = clamp(0.42 * this.scene.surface.spacing * camera.pixelsPerUnit, 3, 9);
    const pixels = (size * gl.drawingBufferHeight) / camera.height, lift = size / camera.pixelsPerUnit;
    for (const [test, opacity] of [[gl.GREATER, 0.22], [gl.LESS, 1]]) {
      gl.depthFunc(test);
      this.beads.forEach((beads, i) => {
        use.bead({ ...view, pixels, lift, opacity, ink: channels(cycle(FIXTURE_COLOURS, i)) });
        beads.draw(gl.POINTS);
      });
    }
  }
}
