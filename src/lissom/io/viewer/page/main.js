// Starts the page.

/** A motion that needs this much magnifying would look like none, so it opens magnified. */
const LEAST_OPENING_MAGNIFICATION = 20;

function openingState(scene) {
  const { result } = scene, magnification = scene.magnification();
  // Magnified, bodies would seem to pass through what they touch.
  const touches = result.vectors.normal_force.length > 0;
  const calm = location.hash.length > 1 || matchMedia("(prefers-reduced-motion: reduce)").matches;
  return new State({
    frame: result.lastFrame,
    playing: !calm && result.frameCount >= 10 && !result.run.static && result.run.stopped === undefined,
    field: result.frameCount > 0 ? "displacement" : "body",
    range: "all",
    scale: !touches && magnification >= LEAST_OPENING_MAGNIFICATION ? magnification : 1,
    ghost: false,
    wireframe: false,
    fixtures: true,
    colliders: true,
    carriers: true,
    plot: "force",
    fixture: mainFixture(result),
    ...homeAngles(scene),
  });
}

async function start() {
  const result = await loadResult();
  const scene = new Scene(result), fields = listFields(result), state = openingState(scene);
  const followFragment = () => state.set(readFragment(result, {
    field: fields.map(({ key }) => key),
    range: ["all", "frame"],
    plot: REACTION_PLOTS.map(([key]) => key),
    fixture: result.vectors.force.map(({ name }) => name),
  }));
  followFragment();
  addEventListener("hashchange", followFragment);

  showHeading(result);
  addWarnings(result, state);
  addCharts(result, state);
  addNotes(result);
  connectTransport(result, state);
  connectKeys(result, fields, state);
  connectTools(new Stage(scene, fields, state), fields, state);
}

start().then(() => (document.body.dataset.status = "ready"), (error) => {
  document.body.dataset.status = "failed";
  announce(byId("failure"), `This page could not start: ${error.message}. It needs a browser from 2023 or later.`);
  throw error;
});
