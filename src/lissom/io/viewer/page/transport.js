// Time: the slider, the play button and the keys.

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];

function markTrack({ unconverged, warnings, frameAt, lastFrame }) {
  const marks = (frames, colour) => {
    const strokes = new Set(frames.map((frame) => `M${Math.round((1000 * frame) / (lastFrame || 1))} 0v1`));
    return svg("path", { stroke: `var(${colour})`, d: [...strokes].join("") });
  };
  const warned = warnings.filter(({ time }) => Number.isFinite(time)).map(({ time }) => frameAt(time));
  byId("marks").append(marks(warned, "--second"), marks(unconverged, "--bad"));
}

/** Units are the user's own, so play does not follow the clock: a run lasts from 2 to 10 seconds, and loops. */
function connectPlayback({ frameCount }, state) {
  const speed = offer(byId("speed"), SPEEDS.map((factor) => [factor, `${factor}×`]));
  speed.value = 1;
  const framesPerSecond = frameCount / clamp(frameCount / 30, 2, 10);
  let request, before, owed;
  const advance = (now) => {
    owed += Math.min((now - (before ?? now)) / 1000, 0.25) * framesPerSecond * speed.value;
    before = now;
    request = requestAnimationFrame(advance);
    state.set({ frame: (state.frame + Math.floor(owed)) % frameCount });
    owed %= 1;
  };
  state.watch(["playing"], () => {
    byId("play").setAttribute("aria-pressed", state.playing);
    cancelAnimationFrame(request);
    [before, owed] = [null, 0];
    if (state.playing && frameCount > 1) request = requestAnimationFrame(advance);
  });
  byId("play").onclick = () => state.set({ playing: !state.playing });
}

function connectTransport(result, state) {
  const slider = byId("slider"), { time, frameCount, lastFrame } = result;
  slider.max = lastFrame;
  slider.oninput = () => state.set({ playing: false, frame: slider.valueAsNumber });
  for (const id of ["slider", "play", "speed"]) byId(id).disabled = frameCount < 2;
  state.watch(["frame"], () => {
    slider.value = state.frame;
    slider.style.setProperty("--done", `${(100 * state.frame) / (lastFrame || 1)}%`);
    byId("time").textContent = frameCount > 0 ? `t = ${formatNumber(time[state.frame], 6)}` : "at rest";
    byId("frame").textContent = frameCount > 0 ? `frame ${state.frame} / ${lastFrame}` : "no frames";
  });
  markTrack(result);
  connectPlayback(result, state);
}

function connectKeys({ lastFrame }, fields, state) {
  const go = (frame) => state.set({ playing: false, frame: clamp(frame, 0, lastFrame) });
  const press = (id) => () => byId(id).click();
  const actions = {
    " ": press("play"),
    arrowleft: (stride) => go(state.frame - stride),
    arrowright: (stride) => go(state.frame + stride),
    home: () => go(0),
    end: () => go(lastFrame),
    c: () => state.set({ field: cycle(fields, fields.findIndex(({ key }) => key === state.field) + 1).key }),
    g: press("ghost"),
    h: press("carriers"),
    o: press("colliders"),
    w: press("wireframe"),
    x: press("fixtures"),
    r: press("reset"),
  };
  // A clicked button gives up the focus, so that Space plays; one reached with Tab keeps Space for itself.
  addEventListener("click", (event) => event.detail > 0 && event.target.closest("button")?.blur());
  addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    const taken = event.target.matches(event.key === " " ? "select, #scale, button, summary" : "select, #scale");
    if (!action || taken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event.shiftKey ? 10 : 1);
  });
}
