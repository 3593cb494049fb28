// The field's value under the mouse.

/** The front face at a pixel: its corners, and their weights there. Nothing if the pixel is empty. */
function pick(camera, faces, pose, x, y) {
  const seen = sequence(pose.length / 3, (v) => camera.project(pointAt(pose, v)));
  const area = (a, b) => (a[0] - x) * (b[1] - y) - (a[1] - y) * (b[0] - x);
  let front = null;
  for (let i = 0; i < faces.length; i += 3) {
    const a = seen[faces[i]], b = seen[faces[i + 1]], c = seen[faces[i + 2]];
    // Over their depths, the areas on screen become the weights on the face.
    const u = area(b, c) / a[2], v = area(c, a) / b[2], w = area(a, b) / c[2];
    if (Math.min(u, v, w) * Math.max(u, v, w) < 0 || Math.min(a[2], b[2], c[2]) <= 0) continue;
    const weights = times(1 / (u + v + w), [u, v, w]), depth = dot(weights, [a[2], b[2], c[2]]);
    if (depth < (front?.depth ?? Infinity)) front = { depth, weights, corners: [...faces.subarray(i, i + 3)] };
  }
  return front;
}

/** `pointer` is [x, y], or null to hide the probe. */
function showProbe(pointer, camera, mesh, pose, field, slot) {
  const hit = pointer && pick(camera, mesh.faces, pose, ...pointer), probe = byId("probe");
  if (!hit) return announce(probe, "");
  const values = field.read?.(slot);
  const value = values && formatNumber(dot(hit.weights, hit.corners.map((corner) => values[corner])), 3);
  announce(probe, value ?? mesh.bodies[mesh.vertexBody[hit.corners[0]]]);
  Object.assign(probe.style, { left: `${pointer[0]}px`, top: `${pointer[1]}px` });
}
