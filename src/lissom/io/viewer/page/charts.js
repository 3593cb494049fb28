// Which plots a result gets.

const REACTION_PLOTS = [
  ["force", "Force over time"],
  ["normal_force", "Normal force"],
  ["friction_force", "Friction force"],
  ["torque", "Torque over time"],
  ["collider_force", "Force from colliders"],
  ["collider_torque", "Torque from colliders"],
  ["travel", "Force–displacement"],
];

const column = (values, axis, width) =>
  Float32Array.from({ length: values.length / width }, (_, frame) => values[width * frame + axis]);
const componentCurves = (values, names = AXES) => names.map((name, axis) =>
  ({ name, colour: `var(--${name === "w" ? "third" : name})`, values: column(values, axis, names.length) }));
const named = (list, name) => list.find((entry) => entry.name === name);

/** Only a sensor has a position and no orientation. */
const isSensor = ({ position, orientation }, name) => named(position, name) && !named(orientation, name);

/** The item whose `values` reach farthest from zero. */
function largest(items) {
  return items[nearest(items.length, (i) => -Math.max(...extent([0], items[i].values).map(Math.abs)))];
}

function addChart(id, title, state, { controls = [], caption = "" } = {}) {
  const plot = new Plot(state), heading = html("div", { class: "heading" }, html("h2", {}, title), ...controls);
  byId("cards").append(html("section", { id, class: "card chart" }, heading, caption, plot.values, plot.area));
  return plot;
}

/** Each axis on which something moves, with how far; and the scene's largest displacement. */
function listTravels({ vectors, series }) {
  const axesOf = (list, word, start) => list.flatMap(({ name, values }) => componentCurves(values).map((curve) => {
    const [low, high] = extent(start, curve.values);
    return { ...curve, owner: name, name: `${name} ${word}${curve.name}`, span: high - low };
  }));
  const moving = [...axesOf(vectors.displacement, "", [0]), ...axesOf(vectors.position, "position ", [])];
  return [...moving.filter(({ span }) => span > 0), { name: "largest", values: series.largest_displacement, span: 0 }];
}

/** A sensor, or else what is both moved and loaded, is most likely what the test is about. */
function mainFixture(result) {
  const { force } = result.vectors, travels = listTravels(result);
  const sensors = force.filter(({ name }) => isSensor(result.vectors, name));
  const driven = force.filter(({ name, values }) =>
    travels.some(({ owner }) => owner === name) && values.some((value) => value !== 0));
  return largest([sensors, driven].find((list) => list.length > 0) ?? force)?.name;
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

  const entryFor = (key, name = state.fixture) => named(vectors[key] ?? vectors.force, name);
  const show = () => {
    const parametric = state.plot === "travel", along = travels[travel.value];
    const entry = entryFor(state.plot);
    for (const option of kind.options) option.hidden = option.value.includes("_") && !entryFor(option.value);
    [kind.value, fixture.value, travel.hidden] = [state.plot, state.fixture, !parametric];
    const about = isSensor(vectors, state.fixture) ? "about its point" : "about the origin";
    remark.textContent = { torque: about, collider_torque: about, travel: "against" }[state.plot] ?? "";
    plot.show({ x: parametric ? along.values : time, parametric, curves: entry ? componentCurves(entry.values) : [] });
  };
  kind.onchange = () => state.set({ plot: kind.value });
  fixture.onchange = () => {
    const lacksPlot = !entryFor(state.plot, fixture.value);
    state.set({ fixture: fixture.value, plot: lacksPlot ? "force" : state.plot });
  };
  travel.onchange = show;
  state.watch(["fixture"], () => {
    const own = travels.filter(({ owner }) => owner === state.fixture);
    const any = travels.filter(({ owner }) => owner !== undefined);
    const choices = [own, any, travels].find((list) => list.length > 0);
    travel.value = travels.indexOf(choices[nearest(choices.length, (i) => -choices[i].span)]);
  });
  state.watch(["plot", "fixture"], show);
}

/** One of several plots, of one of several owners. `contentOf(key, name)` gives nothing for a plot that one lacks. */
function addChoiceChart(id, title, kinds, names, contentOf, state) {
  if (names.length === 0) return;
  const kind = offer(html("select", { "aria-label": "Plot" }), kinds);
  const owner = offer(html("select", { "aria-label": "Of" }), names.map((name) => [name, name]));
  const caption = html("div", { class: "caption" }, "of", owner);
  const plot = addChart(id, title, state, { controls: [kind], caption });
  const show = () => {
    for (const option of kind.options) option.hidden = !contentOf(option.value, owner.value);
    if (kind.selectedOptions[0].hidden) kind.selectedIndex = 0;
    plot.show(contentOf(kind.value, owner.value));
  };
  kind.onchange = owner.onchange = show;
  show();
}

/** Read-outs over time. `kinds` lists each one's key in `vectors`, its label and its components. */
function addReadoutChart(title, kinds, { time, vectors }, state) {
  const contentOf = (key, name) => {
    const [, label, parts] = kinds.find(([own]) => own === key), values = named(vectors[key], name)?.values;
    const single = { name: label.toLowerCase(), colour: "var(--first)", values };
    return values && { x: time, curves: parts ? componentCurves(values, parts) : [single] };
  };
  addChoiceChart(title.toLowerCase(), title, kinds, vectors[kinds[0][0]].map(({ name }) => name), contentOf, state);
}

/** Two curves, of which a result may lack either. */
const curvePair = (...pair) => pair
  .map(([name, values], i) => ({ name, values, colour: i === 0 ? "var(--first)" : "var(--second)" }))
  .filter(({ values }) => values);

/** The cells stand beside the tets, since a carrier that drifts shows as a gap between the two. */
function addCarrierChart({ time, vectors }, state) {
  const keys = { ratio: ["tet_edge_ratio", "carrier_edge_ratio"], inverted: ["inverted_tets", "inverted_cells"] };
  const names = new Set(Object.values(keys).flat().flatMap((key) => vectors[key].map(({ name }) => name)));
  const kinds = [["ratio", "Largest edge ratio"], ["inverted", "Inverted"]];
  const contentOf = (kind, name) => {
    const [tets, cells] = keys[kind].map((key) => named(vectors[key], name)?.values);
    return { x: time, curves: curvePair(["tets", tets], ["cells", cells]), base: kind === "ratio" ? 1 : 0 };
  };
  addChoiceChart("carrier", "Carrier", kinds, [...names], contentOf, state);
}

function addContactChart({ time, series }, state) {
  const curves = curvePair(["penetration", series.penetration], ["truncated", series.truncation_fraction]);
  if (curves.length > 0) addChart("contact", "Contact", state).show({ x: time, curves });
}

function addEnergyChart({ time, series }, state) {
  const [kinetic, stored] = [series.kinetic_energy, series.stored_energy ?? series.elastic_energy];
  const sum = kinetic && stored && kinetic.map((value, frame) => value + stored[frame]);
  const curves = [
    { name: "sum", colour: "var(--third)", values: kinetic?.some((value) => value !== 0) && sum },
    { name: "kinetic", colour: "var(--second)", values: kinetic },
    { name: series.stored_energy ? "stored" : "elastic", colour: "var(--first)", values: stored },
  ].filter(({ values }) => values);
  if (curves.length > 0) addChart("energy", "Energy", state).show({ x: time, curves });
}

function addAccountChart({ time, series }, state) {
  const curves = [
    { name: "work", colour: "var(--first)", values: series.work },
    { name: "damping", colour: "var(--second)", values: series.damping_loss },
    { name: "friction", colour: "var(--third)", values: series.friction_loss },
    { name: "damage", colour: "var(--warn)", values: series.damage_loss },
    { name: "time step", colour: "var(--bad)", values: series.time_step_loss },
  ].filter(({ values }) => values?.some((value) => value !== 0));
  if (curves.length > 0) addChart("account", "Work and losses", state).show({ x: time, curves });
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
  for (const [title, kinds] of Object.entries(result.charts)) addReadoutChart(title, kinds, result, state);
  const pose = [["position", "Position", AXES], ["orientation", "Orientation", ["w", ...AXES]]];
  addReadoutChart("Pose", pose, result, state);
  addCarrierChart(result, state);
  addEnergyChart(result, state);
  addAccountChart(result, state);
  addContactChart(result, state);
  if (series.residual) addResidualChart(result, state);
  const curves = [{ name: "largest on the surface", colour: "var(--first)", values: series.largest_displacement }];
  addChart("displacement", "Displacement", state).show({ x: time, curves });
}
