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

const SHADERS = {
  // A shade from 0 to 1 picks from the ramp; a negative one has no value. The lights follow the camera.
  body: [MESH_VERTEX, `
    in vec3 point, direction;
    in float level;
    uniform vec3 eye, right, up, back;
    uniform sampler2D ramp;
    void main() {
      float stops = float(textureSize(ramp, 0).x);
      vec3 paint = level < -.5 ? vec3(.6) : texture(ramp, vec2((level * (stops - 1.) + .5) / stops, .5)).rgb;
      vec3 n = normalize(gl_FrontFacing ? direction : -direction), view = normalize(eye - point);
      vec3 key = normalize(-.4 * right + .7 * up + .7 * back), fill = normalize(.8 * right + .5 * back);
      float light = .38 + .08 * n.z + .58 * max(dot(n, key), 0.) + .18 * max(dot(n, fill), 0.);
      float gloss = .07 * pow(max(dot(n, normalize(key + view)), 0.), 40.);
      float rim = .035 * pow(1. - min(abs(dot(n, view)), 1.), 3.);
      colour = vec4(pow(pow(paint, vec3(2.2)) * light + gloss + rim, vec3(1. / 2.2)), 1);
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

  ground: [SQUARE_VERTEX, `
    in vec2 place;
    uniform sampler2D image;
    uniform vec3 ink;
    uniform float cells;
    float lines(vec2 at) {
      vec2 pixel = fwidth(at), away = abs(fract(at + .5) - .5) / pixel;
      return (1. - min(min(away.x, away.y), 1.)) * (1. - smoothstep(.1, .5, max(pixel.x, pixel.y)));
    }
    void main() {
      float fade = 1. - smoothstep(.25, 1., length(place));
      float grid = fade * (.1 * lines(place * cells) + .12 * lines(place * cells / 5.));
      float shadow = .36 * texture(image, place * .5 + .5).r;
      colour = vec4(ink, 1) * grid * (1. - shadow) + vec4(.03, .05, .11, 1) * shadow;
    }`],
};
