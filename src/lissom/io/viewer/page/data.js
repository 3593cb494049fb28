// Unpacks the result that page_data.cpp put into the page. packing.hpp describes the coding.

const ARRAY_TYPES = { float32: Float32Array, float64: Float64Array, int32: Int32Array, uint16: Uint16Array };
const NOT_FINITE = 0xffff;

async function unpackArray({ type, packed }) {
  const text = atob(packed), deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const inflater = new DecompressionStream("deflate"), writer = inflater.writable.getWriter();
  writer.write(deflated);
  writer.close();
  const planes = new Uint8Array(await new Response(inflater.readable).arrayBuffer());
  const size = ARRAY_TYPES[type].BYTES_PER_ELEMENT, count = planes.length / size;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < size; plane++) {
    for (let i = 0; i < count; i++) bytes[i * size + plane] = planes[plane * count + i];
  }
  return new ARRAY_TYPES[type](bytes.buffer);
}

/** Replaces each packed array in a tree by its values. */
async function unpackTree(node) {
  if (node === null || typeof node !== "object") return node;
  if (typeof node.packed === "string") return unpackArray(node);
  for (const key of Object.keys(node)) node[key] = await unpackTree(node[key]);
  return node;
}

/** Per-vertex values in each stored frame. */
class Frames {
  constructor({ codes, scales }, components, { vertexBody, bodies }) {
    Object.assign(this, { codes, scales, components, vertexBody, bodyCount: bodies.length });
    const vertices = vertexBody.length, frameSize = vertices * components;
    for (let start = 0; start < codes.length; start += vertices) {
      let change = 0;
      for (let i = start; i < start + vertices; i++) {
        change = (change + ((codes[i] >> 1) ^ -(codes[i] & 1))) & 0xffff;
        codes[i] = change + (i < frameSize ? 0 : codes[i - frameSize]);
      }
    }
  }

  /** `components` values for each vertex: NaN where they were not finite, and zeros if there are no frames. */
  read(slot) {
    const { codes, scales, components, vertexBody, bodyCount } = this, vertices = vertexBody.length;
    const values = new Float32Array(vertices * components);
    if (codes.length === 0) return values;
    for (let component = 0; component < components; component++) {
      const row = slot * components + component;
      for (let v = 0; v < vertices; v++) {
        const code = codes[row * vertices + v], at = 2 * (row * bodyCount + vertexBody[v]);
        values[v * components + component] = code === NOT_FINITE ? NaN : scales[at] + scales[at + 1] * code;
      }
    }
    return values;
  }
}

async function loadResult() {
  const { run, ...arrays } = JSON.parse(byId("data").textContent);
  const result = await unpackTree(arrays), { mesh } = result;
  mesh.motion = new Frames(mesh.motion, 3, mesh);
  for (const field of mesh.fields) field.frames = new Frames(field.frames, 1, mesh);
  for (const carrier of result.carriers) {
    const oneBody = { vertexBody: new Int32Array(carrier.rest.length / 3), bodies: [""] };
    carrier.motion = new Frames(carrier.motion, 3, oneBody);
  }
  const { time, stored, series } = result;
  return {
    ...result,
    run,
    frameCount: time.length,
    lastFrame: Math.max(0, time.length - 1),
    unconverged: sequence(time.length).filter((frame) => series.converged?.[frame] === 0),
    warnings: (run.warnings ?? []).map((warning) =>
      (warning?.message ? warning : { message: JSON.stringify(warning) })),
    frameAt: (moment) => nearest(time.length, (frame) => Math.abs(time[frame] - moment)),
    /** Where the nearest frame that the 3D view holds is stored. */
    slotOf: (frame) => nearest(stored.length, (slot) => Math.abs(stored[slot] - frame)),
  };
}
