// The ways to colour the bodies. A field has a `range` over all frames and `read(mesh, slot)`, which gives a
// value for each vertex, or nothing if the mesh lacks that field.

const FIELD_LABELS = new Map([
  ["von_mises", "Von Mises stress"],
  ["strain", "Principal strain"],
  ["tension", "Tension"],
  ["minor_tension", "Minor tension"],
  ["limiter_force", "Limiter force"],
  ["speed", "Speed"],
  ["bond_damage", "Bond damage"],
  ["contact_pressure", "Contact pressure"],
]);

function displacementLengths(mesh, slot) {
  const moved = mesh.motion.read(slot), lengths = new Float32Array(moved.length / 3);
  for (let v = 0, i = 0; v < lengths.length; v++, i += 3) {
    lengths[v] = Math.sqrt(moved[i] ** 2 + moved[i + 1] ** 2 + moved[i + 2] ** 2);
  }
  return lengths;
}

function listFields(result) {
  const range = extent([0], result.series.largest_displacement);
  const displacement = { key: "displacement", label: "Displacement", range, read: displacementLengths };
  const body = { key: "body", label: "Body", names: result.meshes.flatMap((mesh) => mesh.bodies) };
  const recorded = result.meshes.flatMap((mesh) => mesh.fields);
  const others = [...new Set(recorded.map((field) => field.name))].map((name) => ({
    key: name === displacement.key || name === body.key ? `surface/${name}` : name,
    label: FIELD_LABELS.get(name) ?? name,
    range: extent(...recorded.filter((field) => field.name === name).map(({ low, high }) => [low, high])),
    read: (mesh, slot) => mesh.fields.find((field) => field.name === name)?.frames.read(slot),
  }));
  return [displacement, ...others, body];
}

function colourByBody(meshes) {
  let first = 0;
  const shades = meshes.map(({ vertexBody, bodies }) => {
    const shade = (body) => ((first + body) % BODY_COLOURS.length) / (BODY_COLOURS.length - 1);
    const values = Float32Array.from(vertexBody, shade);
    first += bodies.length;
    return values;
  });
  return { stops: BODY_COLOURS, shades };
}

/** The ramp's stops, the values at its ends, and each vertex's place on it. A signed field is centred on zero. */
function colourBy(field, meshes, slot, perFrame) {
  if (field.names) return colourByBody(meshes);
  const values = meshes.map((mesh) => field.read(mesh, slot) ?? new Float32Array(mesh.vertexBody.length).fill(NaN));
  // A trace of the other sign, as of compression in a film, is not worth half of the colours.
  const [below, above] = [-field.range[0], field.range[1]], signed = Math.min(below, above) > 0.02 * Math.max(below, above);
  let [low, high] = perFrame ? extent(...values) : field.range;
  if (signed) [low, high] = [-Math.max(-low, high), Math.max(-low, high)];
  const shade = (value) => {
    if (Number.isNaN(value)) return -1;
    if (high > low) return clamp((value - low) / (high - low), 0, 1);
    return signed ? 0.5 : 0;
  };
  return { stops: signed ? DIVERGING : SEQUENTIAL, low, high, shades: values.map((all) => all.map(shade)) };
}
