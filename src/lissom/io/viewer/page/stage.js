// The 3D view: ties the state to the scene, the camera and the renderer, and redraws only what has changed.

/** From the front, or from the side if that shows the scene much better. */
function homeAngles(scene) {
  const [x, y] = boundsOf([scene.restPoints]).size;
  return { yaw: y > 1.5 * x ? 62 : 28, pitch: 22 };
}

class Stage {
  camera = new Camera();
  framed = true; // until the user moves the camera, it keeps the whole motion in view
  stale = new Set();
  pointer = null; // where the mouse hovers

  constructor(scene, fields, state) {
    Object.assign(this, { scene, fields, state, canvas: byId("canvas") });
    const gl = this.canvas.getContext("webgl2", { preserveDrawingBuffer: true });
    this.#showBlank(!gl);
    if (!gl) return;
    this.renderer = new Renderer(gl, scene);
    this.legend = new Legend(state);
    this.labels = new Labels([
      ...scene.result.fixtures.map(({ name }, i) => [name, cycle(FIXTURE_COLOURS, i)]),
      ...[...scene.colliders.planes, ...scene.colliders.solids].map(({ name }) => [name, COLLIDER_COLOUR]),
    ]);
    state.watch(["scale"], () => this.#refresh("sweep", "fit", "pose"));
    state.watch(["frame"], () => this.#refresh("pose", "colours"));
    state.watch(["field", "range"], () => this.#refresh("colours"));
    state.watch(["yaw", "pitch"], () => this.#refresh("fit"));
    state.watch([...SWITCHES, "playing"], () => this.#refresh());
    new ResizeObserver(() => this.#refresh("fit")).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.#refresh();
    this.#listen(gl);
  }

  reset() {
    this.framed = true;
    this.state.set(homeAngles(this.scene));
    this.#refresh("fit");
  }

  #showBlank(blank) {
    byId("stage").classList.toggle("blank", blank);
    byId("no-webgl").hidden = !blank;
  }

  #listen(gl) {
    const { camera, canvas, state } = this;
    const byUser = (move) => (...amounts) => {
      this.framed = false;
      move(...amounts);
      this.#refresh();
    };
    listenForGestures(canvas, {
      orbit: byUser((x, y) => state.set({ yaw: state.yaw - 0.4 * x, pitch: clamp(state.pitch + 0.4 * y, -90, 90) })),
      pan: byUser(camera.pan.bind(camera)),
      zoom: byUser(camera.zoom.bind(camera)),
    });
    for (const type of ["pointermove", "pointerleave"]) {
      canvas.addEventListener(type, ({ buttons, offsetX, offsetY }) => {
        this.pointer = type === "pointermove" && buttons === 0 ? [offsetX, offsetY] : null;
        this.#refresh();
      });
    }
    canvas.ondblclick = () => this.reset();
    canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault(); // asks for it back
      this.#showBlank(true);
    });
    canvas.addEventListener("webglcontextrestored", () => {
      this.#showBlank(false);
      this.renderer = new Renderer(gl, this.scene);
      this.#refresh("pose", "colours");
    });
  }

  #refresh(...parts) {
    if (this.renderer && this.stale.size === 0) requestAnimationFrame(() => this.#draw());
    for (const part of ["picture", ...parts]) this.stale.add(part);
  }

  #draw() {
    const { scene, state, camera, renderer, stale } = this, slot = scene.result.slotOf(state.frame);
    const field = this.fields.find(({ key }) => key === state.field);
    this.stale = new Set();
    if (stale.has("sweep")) this.#layGround();
    if (stale.has("pose")) {
      this.pose = scene.pose(slot, state.scale);
      this.fixturePoints = scene.fixturePoints(this.pose, slot, state.scale);
      const colliders = new Colliders(scene, slot, state.scale), { sweep, ground } = this;
      const planes = colliders.patches(sweep, ground.radius);
      // The grid would only confuse where a plane lies under the bodies.
      const isReplaced = planes.some(({ normal }) => normal[2] > 0.5);
      this.anchors = colliders.anchors(sweep, ground.radius);
      renderer.setPose(this.pose, this.fixturePoints, colliders.solids, { ...ground, planes, isReplaced });
      renderer.setCorners(scene.corners(slot, state.scale));
    }
    if (stale.has("colours")) {
      const colouring = colourBy(field, scene.result.mesh, slot, state.range === "frame");
      renderer.setColours(colouring.stops, colouring.shades);
      this.legend.show(field, colouring);
    }
    camera.aim(state.yaw, state.pitch);
    if (stale.has("fit")) this.#fit();
    showProbe(state.playing ? null : this.pointer, camera, scene.result.mesh, this.pose, field, slot);
    renderer.draw(camera, state);
    drawAxes(camera, scene.basis);
    this.labels.place(camera, [
      ...this.fixturePoints.map((points) => (state.fixtures ? points : [])),
      ...this.anchors.map((points) => (state.colliders ? points : [])),
    ]);
  }

  #layGround() {
    const { size, colliders } = this.scene, sweep = (this.sweep = this.scene.sweep(this.state.scale));
    const cell = roundNumber((sweep.diagonal * size) / 16), radius = 1.05 * sweep.diagonal;
    const floor = colliders.floor(sweep);
    const centre = [sweep.centre[0], sweep.centre[1], floor?.offset ?? sweep.low[2] - 0.01 * sweep.diagonal];
    this.ground = { centre, radius, spacing: cell / size };
    this.camera.reach = sweep.diagonal;
    byId("grid").textContent = `grid ${formatNumber(cell)}`;
  }

  #fit() {
    const { canvas, camera } = this;
    const width = (camera.width = canvas.clientWidth || 1), height = (camera.height = canvas.clientHeight || 1);
    // At least one and a half samples a pixel keeps the lines fine; past two, the cost shows and the gain does not.
    const [across, down] = [width, height].map((length) => Math.round(length * clamp(devicePixelRatio, 1.5, 2)));
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    if (!this.framed) return;
    const legend = byId("legend"), beside = legend.offsetLeft > width / 2;
    camera.fit(this.sweep, {
      left: 0.08 * width,
      right: 0.06 * width + (beside ? legend.offsetWidth : 0),
      top: 0.1 * height + byId("tools").offsetHeight,
      bottom: 0.17 * height + (beside ? 0 : legend.offsetHeight / 2),
    });
  }
}

/** The tool bar and the badges. */
function connectTools(stage, fields, state) {
  const { result } = stage.scene, magnified = stage.scene.magnification();
  const field = offer(byId("field"), fields.map(({ key, label }) => [key, label])), scale = byId("scale");
  field.onchange = () => state.set({ field: field.value });
  state.watch(["field"], () => (field.value = state.field));

  scale.onchange = () => {
    if (scale.valueAsNumber > 0) state.set({ scale: scale.valueAsNumber });
    else scale.value = state.scale;
  };
  byId("magnify").onclick = () => state.set({ scale: state.scale === 1 ? magnified : 1 });
  state.watch(["scale"], () => {
    scale.value = state.scale;
    announce(byId("magnify"), state.scale !== 1 ? "True scale" : magnified > 1 && "Magnify");
    announce(byId("scale-badge"), state.scale !== 1 && `Deformation shown × ${state.scale}`);
  });

  for (const key of SWITCHES) {
    byId(key).onclick = () => state.set({ [key]: !state[key] });
    state.watch([key], () => byId(key).setAttribute("aria-pressed", state[key]));
  }
  for (const key of ["fixtures", "colliders", "carriers"]) byId(key).hidden = result[key].length === 0;
  byId("reset").onclick = () => stage.reset();

  state.watch(["frame"], () => {
    const shown = result.stored[result.slotOf(state.frame)];
    const thinned = result.stored.length < result.frameCount && `Thinned: the 3D view shows frame ${shown}`;
    announce(byId("frame-badge"), result.frameCount === 0 ? "No frames: this is the rest shape" : thinned);
    byId("unconverged-badge").hidden = result.series.converged?.[state.frame] !== 0;
  });
}
