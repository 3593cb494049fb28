// Which plots a result gets.

const REACTION_PLOTS = [
  ["force", "Force over time"],
  ["normal_force", "Normal force"],
  ["friction_force", "Friction force"],
  ["torque", "Torque over time"],
  ["travel", "Force–displacement"],
];

const column = (values, axis) =>
  Float32Array.from({ length: values.length / 3 }, (_, frame) => values[3 * frame + axis]);
const componentCurves = (values) =>
  AXES.map((name, axis) => ({ name, colour: `var(--${name})`, values: column(values, axis) }));

/** The item whose `values` reach farthest from zero. */
function largest(items) {
  return items[nearest(items.length, (i) => -Math.max(...extent([0], items[i].values).map(Math.abs)))];
}

function addChart(id, title, state, { controls = [], caption = "" } = {}) {
  const plot = new Plot(state), heading = html("div", { class: "heading" }, html("h2", {}, title), ...controls);
  byId("cards").append(html("section", { id, class: "card chart" }, heading, caption, plot.values, plot.area));
  return plot;
}

/** Each axis of each fixture's mean displacement, or the scene's largest displacement where no fixture moves. */
function listTravels({ vectors, series }) {
  const moving = vectors.displacement
    .flatMap(({ name, values }) =>
      componentCurves(values).map((curve) => ({ ...curve, owner: name, name: `${name} ${curve.name}` })))
    .filter(({ values }) => values.some((value) => value !== 0));
  return [...moving, { name: "largest", values: series.largest_displacement }];
}

/** A fixture that is both moved and loaded is most likely the one that the test is about. */
function mainFixture(result) {
  const { force } = result.vectors, travels = listTravels(result);
  const driven = force.filter(({ name }) => travels.some(({ owner }) => owner === name));
  return largest(driven.length > 0 ? driven : force)?.name;
}

function addReactionChart(result, state) {
  const { time, vectors } = result, travels = listTravels(result);
  const contacts = new Set(vectors.normal_force.map(({ name }) => name)), isContact = (name) => contacts.has(name);
  const kind = offer(html("select", { "aria-label": "Plot" }), REACTION_PLOTS);
  const fixture = offer(html("select", { "aria-label": "Acted on" }),
    vectors.force.map(({ name }) => [name, isContact(name) ? name.replace("/", " by ") : name]));
  const travel = offer(html("select", { "aria-label": "Displacement" }), travels.map(({ name }, i) => [i, name]));
  const remark = html("span"), caption = html("div", { class: "caption" }, "exerted on", fixture, remark, travel);
  const plot = addChart("reaction", "Reaction", state, { controls: [kind], caption });

  const show = () => {
    const parametric = state.plot === "travel", along = travels[travel.value];
    const entryFor = (key) => (vectors[key] ?? vectors.force).find(({ name }) => name === state.fixture);
    const entry = entryFor(state.plot);
    for (const option of kind.options) option.hidden = option.value.endsWith("_force") && !entryFor(option.value);
    [kind.value, fixture.value, travel.hidden] = [state.plot, state.fixture, !parametric];
    remark.textContent = { torque: "about the origin", travel: "against" }[state.plot] ?? "";
    plot.show({ x: parametric ? along.values : time, parametric, curves: entry ? componentCurves(entry.values) : [] });
  };
  kind.onchange = () => state.set({ plot: kind.value });
  fixture.onchange = () => {
    const lacksPlot = state.plot.endsWith("_force") && !isContact(fixture.value);
    state.set({ fixture: fixture.value, plot: lacksPlot ? "force" : state.plot });
  };
  travel.onchange = show;
  state.watch(["fixture"], () => {
    const own = travels.filter(({ owner }) => owner === state.fixture);
    const any = travels.filter(({ owner }) => owner !== undefined);
    travel.value = travels.indexOf(largest([own, any, travels].find((list) => list.length > 0)));
  });
  state.watch(["plot", "fixture"], show);
}

function addEnergyChart({ time, series: { kinetic_energy: kinetic, elastic_energy: elastic } }, state) {
  const sum = kinetic && elastic && kinetic.map((value, frame) => value + elastic[frame]);
  const curves = [
    { name: "sum", colour: "var(--third)", values: kinetic?.some((value) => value !== 0) && sum },
    { name: "kinetic", colour: "var(--second)", values: kinetic },
    { name: "elastic", colour: "var(--first)", values: elastic },
  ].filter(({ values }) => values);
  if (curves.length > 0) addChart("energy", "Energy", state).show({ x: time, curves });
}

function addResidualChart({ time, series, run, unconverged }, state) {
  const key = (text, colour) => html("span", { class: "caption", style: `color: var(${colour})` }, text);
  const controls = [
    unconverged.length > 0 ? key("● unconverged", "--bad") : "",
    run.tolerance > 0 ? key(`- - tolerance ${formatNumber(run.tolerance)}`, "--warn") : "",
  ];
  addChart("residual", "Residual", state, { controls }).show({
    x: time,
    curves: [{ name: "residual", colour: "var(--first)", values: series.residual }],
    readings: series.iterations ? [{ name: "iterations", values: series.iterations }] : [],
    log: true,
    limit: run.tolerance,
    flagged: unconverged,
  });
}

function addCharts(result, state) {
  const { time, series, vectors } = result;
  if (result.frameCount === 0) return;
  if (vectors.force.length > 0) addReactionChart(result, state);
  addEnergyChart(result, state);
  if (series.residual) addResidualChart(result, state);
  const curves = [{ name: "largest on the surface", colour: "var(--first)", values: series.largest_displacement }];
  addChart("displacement", "Displacement", state).show({ x: time, curves });
}
