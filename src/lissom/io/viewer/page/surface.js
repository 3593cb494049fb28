// A triangle mesh made ready to shade: smooth, but with its vertices split along the creases of its rest shape.

/** Shading breaks at a chamfer. Only a much sharper edge gets a line, or coarse curved meshes look scratched. */
const [SMOOTH_COSINE, LINE_COSINE] = [43, 75].map((degrees) => Math.cos((degrees * Math.PI) / 180));

const nextCorner = (corner) => (corner % 3 === 2 ? corner - 2 : corner + 1);

function faceNormal(points, faces, face) {
  const [a, b, c] = [0, 1, 2].map((corner) => pointAt(points, faces[3 * face + corner]));
  return unit(cross(minus(b, a), minus(c, a)));
}

/** Calls `visit` for each edge with the corner where it starts, and the same in the neighbouring face, or -1. */
function forEachEdge(faces, vertexCount, visit) {
  const waiting = new Map();
  for (let corner = 0; corner < faces.length; corner++) {
    const from = faces[corner], to = faces[nextCorner(corner)];
    const key = Math.min(from, to) * vertexCount + Math.max(from, to), other = waiting.get(key);
    if (waiting.delete(key)) visit(corner, other);
    else waiting.set(key, corner);
  }
  for (const corner of waiting.values()) visit(corner, -1);
}

/**
 * `source` gives the mesh vertex of each split vertex. `triangles`, `edges` and `creases` index the split
 * vertices. `spacing` is the mean length of an edge.
 */
function splitAtCreases(rest, faces) {
  const normals = sequence(faces.length / 3, (face) => faceNormal(rest, faces, face));
  const parent = Int32Array.from(faces, (_, corner) => corner);
  const root = (corner) => {
    while (parent[corner] !== corner) corner = parent[corner] = parent[parent[corner]];
    return corner;
  };
  const edges = [], creases = [];
  let length = 0;
  forEachEdge(faces, rest.length / 3, (corner, other) => {
    const end = nextCorner(corner);
    edges.push(corner, end);
    length += Math.hypot(...minus(pointAt(rest, faces[corner]), pointAt(rest, faces[end])));
    const joined = other >= 0 && faces[other] === faces[end];
    const cosine = joined ? dot(normals[Math.floor(corner / 3)], normals[Math.floor(other / 3)]) : -1;
    if (cosine > SMOOTH_COSINE) {
      parent[root(corner)] = root(nextCorner(other));
      parent[root(end)] = root(other);
    } else if (cosine < LINE_COSINE) {
      creases.push(corner, end);
    }
  });
  const source = [], splitOf = new Int32Array(faces.length).fill(-1);
  const triangles = Uint32Array.from(faces, (vertex, corner) => {
    const group = root(corner);
    if (splitOf[group] < 0) splitOf[group] = source.push(vertex) - 1;
    return splitOf[group];
  });
  const split = (corners) => Uint32Array.from(corners, (corner) => triangles[corner]);
  const spacing = (2 * length) / (edges.length || 1);
  return { source, triangles, edges: split(edges), creases: split(creases), spacing };
}

/** The rows of `values` that `indices` picks, each `width` wide. */
function gather(values, indices, width) {
  const picked = new Float32Array(indices.length * width);
  for (let i = 0; i < indices.length; i++) {
    for (let k = 0; k < width; k++) picked[i * width + k] = values[indices[i] * width + k];
  }
  return picked;
}

/** Weighted by area, and not of unit length. It runs for every frame, so it makes no small arrays. */
function vertexNormals(points, triangles) {
  const normals = new Float32Array(points.length);
  for (let i = 0; i < triangles.length; i += 3) {
    const a = 3 * triangles[i], b = 3 * triangles[i + 1], c = 3 * triangles[i + 2];
    for (let x = 0; x < 3; x++) {
      const y = (x + 1) % 3, z = (x + 2) % 3;
      const part = (points[b + y] - points[a + y]) * (points[c + z] - points[a + z]) -
        (points[b + z] - points[a + z]) * (points[c + y] - points[a + y]);
      normals[a + x] += part;
      normals[b + x] += part;
      normals[c + x] += part;
    }
  }
  return normals;
}
