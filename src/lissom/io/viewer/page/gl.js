// The few WebGL 2 chores that the renderer needs.

/** Returns a function that selects the program and sets those of the given uniforms that it has. */
function compileProgram(gl, [vertex, fragment]) {
  const program = gl.createProgram(), preamble = "#version 300 es\nprecision highp float;\n";
  for (const [type, source] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, `out vec4 colour;${fragment}`]]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, preamble + source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
  return (uniforms) => {
    gl.useProgram(program);
    for (const [name, value] of Object.entries(uniforms)) {
      const location = gl.getUniformLocation(program, name), values = [value].flat();
      if (values.length === 16) gl.uniformMatrix4fv(location, false, values);
      else gl[`uniform${values.length}fv`](location, values);
    }
  };
}

function createTexture(gl, width, height, pixels = null) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, wrap, gl.CLAMP_TO_EDGE);
  return texture;
}

/** A square texture that can be drawn into. */
function createTarget(gl, size) {
  const texture = createTexture(gl, size, size), framebuffer = gl.createFramebuffer();
  gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  return { texture, framebuffer };
}

/** Vertex attributes, with named lists of indices into them. */
class Geometry {
  constructor(gl, indexLists = {}) {
    this.gl = gl;
    this.array = gl.createVertexArray();
    this.buffers = [];
    this.lists = {};
    gl.bindVertexArray(this.array);
    for (const [name, indices] of Object.entries(indexLists)) {
      this.lists[name] = { buffer: gl.createBuffer(), count: indices.length };
      gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, this.lists[name].buffer);
      gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    }
  }

  setAttribute(location, width, values) {
    const gl = this.gl;
    this.vertexCount = values.length / width;
    gl.bindVertexArray(this.array);
    gl.bindBuffer(gl.ARRAY_BUFFER, (this.buffers[location] ??= gl.createBuffer()));
    gl.bufferData(gl.ARRAY_BUFFER, values, gl.DYNAMIC_DRAW);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, width, gl.FLOAT, false, 0, 0);
  }

  /** Draws a list, or else every vertex. */
  draw(mode, name) {
    const gl = this.gl, list = this.lists[name];
    gl.bindVertexArray(this.array);
    if (!list) return gl.drawArrays(mode, 0, this.vertexCount);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, list.buffer);
    gl.drawElements(mode, list.count, gl.UNSIGNED_INT, 0);
  }
}
