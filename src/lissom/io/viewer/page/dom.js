// Building elements. Strings become text nodes, so a user's words are never read as markup.

const byId = (id) => document.getElementById(id);

function assign(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) => assign(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  assign(document.createElementNS(byId("axes").namespaceURI, tag), attributes, children);

const swatch = (colour) => html("i", { class: "swatch", style: `background: ${colour}` });

/** Fills a select from [value, label] pairs. */
function offer(select, choices) {
  select.replaceChildren(...choices.map(([value, label]) => html("option", { value }, label)));
  return select;
}

/** Shows the node with this text, or hides it if there is none. */
function announce(node, text) {
  node.hidden = !text;
  node.textContent = text || "";
}
