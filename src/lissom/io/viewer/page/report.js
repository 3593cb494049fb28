// What the run says about itself: its name and size, its health, its warnings and notes.

function healthOf({ run, series, frameCount, unconverged, warnings }) {
  if (run.stopped !== undefined) return ["bad", "Stopped early"];
  if (unconverged.length > 0) return ["bad", `${unconverged.length} of ${counted(frameCount, "frame")} unconverged`];
  if (warnings.length > 0) return ["warn", counted(warnings.length, "warning")];
  if (frameCount === 0) return ["warn", "No frames"];
  return series.converged ? ["good", "Every step converged"] : ["plain", "Convergence not recorded"];
}

function showHeading(result) {
  const { run, mesh, title } = result, [mood, health] = healthOf(result);
  document.title = `${title} · Lissom`;
  byId("title").textContent = title;
  byId("facts").textContent = [
    run.scene?.split("/").pop(),
    mesh.bodies.length > 1 && counted(mesh.bodies.length, "body", "bodies"),
    run.num_tets === 0 ? counted(mesh.faces.length / 3, "triangle") : run.num_tets && counted(run.num_tets, "tet"),
    run.static ? "static" : run.dt && `dt ${formatNumber(run.dt)}`,
    run.method && `method ${run.method}`,
  ].filter(Boolean).join("  ·  ");
  byId("health").classList.add(mood);
  announce(byId("health"), health);
  if (run.stopped !== undefined) announce(byId("stopped"), `The run stopped early: ${run.stopped}`);
}

function addWarnings(result, state) {
  if (result.warnings.length === 0) return;
  const list = html("div", { id: "warnings" });
  for (const { kind, time, body, message } of result.warnings) {
    const summary = [kind, body, Number.isFinite(time) && `t = ${formatNumber(time)}`].filter(Boolean).join(" · ");
    const entry = html("button", { title: "Go to this moment" }, html("b", {}, summary), String(message));
    if (Number.isFinite(time)) entry.onclick = () => state.set({ playing: false, frame: result.frameAt(time) });
    list.append(entry);
  }
  const title = html("h2", {}, counted(result.warnings.length, "warning"));
  byId("cards").append(html("section", { class: "card" }, title, list));
}

function addNotes(result) {
  const notes = [...result.notes, ...(result.run.notes ?? [])];
  if (notes.length === 0) return;
  const card = html("details", { id: "notes", class: "card" }, html("summary", {}, counted(notes.length, "note")));
  for (const note of notes) card.append(html("p", {}, String(note)));
  card.open = result.notes.length > 0;
  byId("cards").append(card);
}
