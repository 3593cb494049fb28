#include "lissom/io/mesh/abaqus_keywords.hpp"

#include <algorithm>

namespace lissom::mesh_io {
namespace {

bool is_keyword(const Card& card, std::initializer_list<std::string_view> keywords) {
  return std::ranges::find(keywords, card.keyword) != keywords.end();
}

bool is_type(std::string_view type, std::initializer_list<std::string_view> starts) {
  const std::string name = lower_case(type);
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

}  // namespace

bool is_mesh_card(const Card& card) {
  return card.keyword.starts_with("end") ||
         is_keyword(card, {"heading", "part", "assembly", "instance", "system", "node", "element", "nset",
                           "elset", "surface"});
}

bool is_section_card(const Card& card) { return card.keyword.ends_with("section") && card.has("elset"); }

const char* remedy_for_keyword(const Card& card) {
  if (is_keyword(card, {"equation", "mpc"}))
    return "join the nodes in the mesh, or hold them with the scene's bonds, rigid or dirichlet";
  if (is_keyword(card, {"coupling", "kinematiccoupling", "distributingcoupling", "rigidbody"}))
    return "list a selector of those nodes under the scene's rigid, or put the load or the fixture on them";
  if (is_keyword(card, {"embeddedelement"})) return "mesh the inclusion with its host, and give it a region";
  if (is_keyword(card, {"tie", "shelltosolidcoupling", "fastener", "cohesivebehavior"}) ||
      (card.keyword == "contactpair" && card.has("tied")))
    return "glue the parts with one of the scene's bonds";
  if (is_keyword(card, {"displaybody"})) return "export the model without that instance";
  if (is_keyword(card, {"import", "symmetricmodelgeneration"}))
    return "export the mesh with every node and element written out";
  return nullptr;
}

SlenderKind slender_kind(std::string_view type) {
  if (is_type(type, {"mass", "rotaryi"}))
    return {"put a mass on those nodes under the scene's loads", false, false};
  if (is_type(type, {"spring", "conn", "dashpot", "gap", "dcoup"}))
    return {"use the scene's drives, bonds or fixtures in their place", false, true};
  return {"mesh them as a solid or as a film of their own, and join the two with one of the scene's bonds",
          true, false};
}

const char* special_element(std::string_view type) {
  if (is_type(type, {"cax", "dcax"})) return "axisymmetry";
  if (is_type(type, {"cpe"})) return "plane strain";
  if (is_type(type, {"ac3d"})) return "acoustics";
  if (is_type(type, {"ec3d"})) return "Eulerian flow";
  if (is_type(type, {"coh3d", "gk3d"})) return "interface law";
  return nullptr;
}

}  // namespace lissom::mesh_io
