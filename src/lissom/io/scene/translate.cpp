#include "lissom/io/scene/load_document.hpp"

namespace lissom::scene {
namespace {

Node take_body(Node& root) {
  // With an empty path, messages speak of `material.mu`, as the user wrote it.
  Node body{.kind = Node::Kind::map, .origin = root.origin, .path = ""};
  body.set_default("name", make_scalar("body"));
  for (const char* key : {"mesh", "material"}) {
    if (const Node* entry = root.find(key)) body.set(key, *entry);
    root.erase(key);
  }
  Node* material = body.find("material");
  if (material != nullptr && material->is_map() && material->find("model") == nullptr) {
    material->set_default("model", make_scalar("smith"));
  }
  return body;
}

void search_lines_by_default(Node& root) {
  if (root.find("solver") == nullptr) root.set_default("solver", {.kind = Node::Kind::map});
  Node& solver = *root.find("solver");
  const Node* search = solver.find("line_search");
  if (!solver.is_map() || (search != nullptr && !search->is_null())) return;
  solver.set_default("line_search", {.kind = Node::Kind::map}).set_default("enabled", make_scalar("true"));
}

/// To YAML 1.1, and so to PyYAML, a sensor's key `on` is the boolean true, and is written back as that.
void restore_key_on(Node& sensors) {
  for (Node& sensor : sensors.children) {
    for (Node& entry : sensor.children) {
      if (lower_case(entry.key) == "true" && sensor.find("on") == nullptr) entry.key = "on";
    }
  }
}

}  // namespace

Form translate(Node& root) {
  if (Node* sensors = root.find("sensors")) restore_key_on(*sensors);
  const bool has_solid = root.find("mesh") != nullptr || root.find("material") != nullptr;
  if (!has_solid || root.find("bodies") != nullptr) return Form::bodies;
  Node bodies{.kind = Node::Kind::list, .children = {take_body(root)}, .origin = root.origin};
  root.set("bodies", std::move(bodies));
  search_lines_by_default(root);
  return Form::diff_vbd;
}

}  // namespace lissom::scene
