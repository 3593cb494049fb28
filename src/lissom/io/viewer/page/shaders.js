// GLSL, as [vertex, fragment] pairs. Colours leave premultiplied by their opacity.

const MESH_VERTEX = `
  layout(location = 0) in vec3 position;
  layout(location = 1) in vec3 normal;
  layout(location = 2) in float shade;
  uniform mat4 matrix;
  out vec3 point, direction;
  out float level;
  void main() {
    point = position;
    direction = normal / max(length(normal), 1e-18);
    level = shade;
    gl_Position = matrix * vec4(position, 1);
  }`;

/** Lines and beads are drawn a little towards the eye, so that the surface on which they sit does not cut them. */
const LIFTED_VERTEX = `
  layout(location = 0) in vec3 position;
  uniform mat4 matrix;
  uniform vec3 eye;
  uniform float pixels, lift;
  void main() {
    gl_Position = matrix * vec4(position + lift * normalize(eye - position), 1);
    gl_PointSize = pixels;
  }`;

/** Covers the square from -1 to 1 with a strip of four vertices. */
const SQUARE_VERTEX = `
  uniform mat4 matrix;
  out vec2 place;
  void main() {
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2. - 1.;
    gl_Position = matrix * vec4(place, 0, 1);
  }`;

/** The lights follow the camera. */
const LIGHTING = `
  uniform vec3 eye, right, up, back;
  vec3 lit(vec3 paint, vec3 n, vec3 point) {
    vec3 view = normalize(eye - point);
    vec3 key = normalize(-.4 * right + .7 * up + .7 * back), fill = normalize(.8 * right + .5 * back);
    float light = .38 + .08 * n.z + .58 * max(dot(n, key), 0.) + .18 * max(dot(n, fill), 0.);
    float gloss = .07 * pow(max(dot(n, normalize(key + view)), 0.), 40.);
    float rim = .035 * pow(1. - min(abs(dot(n, view)), 1.), 3.);
    return pow(pow(paint, vec3(2.2)) * light + gloss + rim, vec3(1. / 2.2));
  }`;

const GRID = `
  uniform float cells;
  float lines(vec2 at) {
    vec2 pixel = fwidth(at), away = abs(fract(at + .5) - .5) / pixel;
    return (1. - min(min(away.x, away.y), 1.)) * (1. - smoothstep(.1, .5, max(pixel.x, pixel.y)));
  }
  float grid(vec2 place) { return .1 * lines(place * cells) + .12 * lines(place * cells / 5.); }`;

/** The bodies' shadow on a collider, where that is level with the ground, given as its centre and radius. */
const SHADOW = `
  uniform sampler2D image;
  uniform vec4 ground;
  float shadowAt(vec3 point, vec3 n) {
    vec3 place = (point - ground.xyz) / ground.w;
    return n.z > .99999 && abs(place.z) < .02 ? .36 * textureLod(image, place.xy * .5 + .5, 0.).r : 0.;
  }`;

const SHADERS = {
  // A shade from 0 to 1 picks from the ramp; a negative one has no value.
  body: [MESH_VERTEX, `${LIGHTING}
    in vec3 point, direction;
    in float level;
    uniform sampler2D ramp;
    void main() {
      float stops = float(textureSize(ramp, 0).x);
      vec3 paint = level < -.5 ? vec3(.6) : texture(ramp, vec2((level * (stops - 1.) + .5) / stops, .5)).rgb;
      vec3 rounded = gl_FrontFacing ? direction : -direction;
      vec3 facet = normalize(cross(normalize(dFdx(point)), normalize(dFdy(point))));
      // At a film's tight fold the mean normal is that of neither side.
      vec3 n = normalize(mix(facet, rounded, smoothstep(0., .6, dot(rounded, facet))));
      colour = vec4(lit(paint, n, point), 1);
    }`],

  // One that is see-through is denser towards its outline.
  solid: [MESH_VERTEX, `${LIGHTING}${SHADOW}
    in vec3 point, direction;
    uniform vec3 paint;
    uniform float opacity;
    void main() {
      vec3 n = normalize(gl_FrontFacing ? direction : -direction);
      float grazing = 1. - min(abs(dot(n, normalize(eye - point))), 1.), shadow = shadowAt(point, n);
      float cover = min(opacity + .3 * pow(grazing, 3.) + shadow, 1.);
      colour = vec4(lit(paint, n, point) * (1. - shadow), 1) * cover;
    }`],

  plane: [MESH_VERTEX, `${LIGHTING}${GRID}${SHADOW}
    in vec3 point;
    uniform vec3 middle, across, along, facing, paint, ink;
    uniform float opacity;
    void main() {
      vec2 place = (point - middle) * mat2x3(across, along) / ground.w;
      float fade = 1. - smoothstep(.5, 1., length(place)), line = 1.4 * grid(place);
      if (fade == 0.) discard;
      vec4 sheet = mix(vec4(lit(paint, facing, point), 1) * .55, vec4(ink, 1), line);
      colour = mix(sheet * fade, vec4(.03, .05, .11, 1), shadowAt(point, facing)) * opacity;
    }`],

  ghost: [MESH_VERTEX, `
    in vec3 point, direction;
    uniform vec3 eye, ink;
    void main() {
      float grazing = 1. - min(abs(dot(normalize(direction), normalize(eye - point))), 1.);
      colour = vec4(ink, 1) * (.05 + .25 * pow(grazing, 3.));
    }`],

  line: [LIFTED_VERTEX, `
    uniform vec3 ink;
    uniform float opacity;
    void main() { colour = vec4(ink, 1) * opacity; }`],

  bead: [LIFTED_VERTEX, `
    uniform vec3 ink;
    uniform float pixels, opacity;
    void main() {
      vec2 offset = gl_PointCoord * 2. - 1.;
      float cover = clamp((1. - length(offset)) * pixels / 2., 0., 1.);
      if (cover == 0.) discard;
      colour = vec4(min(ink * (1.12 - .3 * length(offset + .35)), 1.), 1) * cover * opacity;
    }`],

  // Seen from above: the closer to the ground, the darker.
  occluder: [MESH_VERTEX, `
    in vec3 point;
    uniform float ground, reach;
    void main() { colour = vec4(.3 + .7 * exp(-7. * max(point.z - ground, 0.) / reach)); }`],

  blur: [SQUARE_VERTEX, `
    in vec2 place;
    uniform sampler2D image;
    uniform vec2 stride;
    void main() {
      vec2 sum = vec2(0);
      for (float i = -8.; i <= 8.; i++) {
        sum += exp(-i * i / 24.) * vec2(texture(image, place * .5 + .5 + i * stride).r, 1);
      }
      colour = vec4(sum.x / sum.y);
    }`],

  ground: [SQUARE_VERTEX, `${GRID}
    in vec2 place;
    uniform sampler2D image;
    uniform vec3 ink;
    void main() {
      float line = (1. - smoothstep(.25, 1., length(place))) * grid(place);
      float shadow = .36 * texture(image, place * .5 + .5).r;
      colour = vec4(ink, 1) * line * (1. - shadow) + vec4(.03, .05, .11, 1) * shadow;
    }`],
};
