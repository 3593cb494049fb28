// Mouse, wheel and touch, turned into orbit(dx, dy), pan(dx, dy) and zoom(factor, x, y).

function listenForGestures(canvas, { orbit, pan, zoom }) {
  const pointers = new Map();
  const position = (event) => [event.offsetX, event.offsetY];
  const apart = (a, b) => Math.max(1, Math.hypot(a[0] - b[0], a[1] - b[1]));

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, position(event));
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const from = pointers.get(event.pointerId), to = position(event);
    if (!from) return;
    const dx = to[0] - from[0], dy = to[1] - from[1];
    const other = [...pointers.values()].find((pointer) => pointer !== from);
    pointers.set(event.pointerId, to);
    if (other) {
      pan(dx / 2, dy / 2);
      zoom(apart(from, other) / apart(to, other), (to[0] + other[0]) / 2, (to[1] + other[1]) / 2);
    } else if (event.shiftKey || event.buttons > 1) {
      pan(dx, dy);
    } else {
      orbit(dx, dy);
    }
  };
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    // A touchpad's pinch arrives as a small turn of the wheel with Ctrl held.
    zoom(Math.exp(clamp(pixels * (event.ctrlKey ? 0.01 : 0.0015), -0.5, 0.5)), ...position(event));
  }, { passive: false });
}
