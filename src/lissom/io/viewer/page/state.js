// What the page shows. Controls change it; views watch it.

/** What may be drawn or left out. Each has a button of that id. */
const SWITCHES = ["ghost", "wireframe", "fixtures", "colliders", "carriers"];

class State {
  #watchers = [];

  constructor(values) {
    Object.assign(this, values);
  }

  set(changes) {
    const changed = Object.keys(changes).filter((key) => this[key] !== changes[key]);
    Object.assign(this, changes);
    for (const [keys, react] of this.#watchers) if (keys.some((key) => changed.includes(key))) react();
  }

  /** Calls `react` now, and after each change to one of the keys. */
  watch(keys, react) {
    this.#watchers.push([keys, react]);
    react();
  }
}

/** The changes that the URL's fragment asks for. `choices` lists the values that some keys may take. */
function readFragment(result, choices) {
  const changes = {};
  for (const [key, text] of new URLSearchParams(location.hash.slice(1))) {
    const number = text === "" ? NaN : Number(text);
    if (Object.hasOwn(choices, key)) {
      if (choices[key].includes(text)) changes[key] = text;
    } else if (Number.isFinite(number)) {
      const index = Math.round(number < 0 ? result.frameCount + number : number);
      if (key === "frame") changes.frame = clamp(index, 0, result.lastFrame);
      if (key === "scale" && number > 0) changes.scale = number;
      if (key === "yaw" || key === "pitch") changes[key] = number;
      if ([...SWITCHES, "playing"].includes(key)) changes[key] = number !== 0;
    }
  }
  return changes;
}
