#include "lissom/io/mesh/abaqus_keywords.hpp"

namespace lissom::mesh_io {

bool is_mesh_card(const Card& card) {
  return card.keyword.starts_with("end") ||
         is_one_of(card.keyword, {"heading", "part", "assembly", "instance", "system", "node", "element",
                                  "nset", "elset", "surface"});
}

bool is_section_card(const Card& card) { return card.keyword.ends_with("section") && card.has("elset"); }

const char* remedy_for_keyword(const Card& card) {
  if (is_one_of(card.keyword, {"equation", "mpc"}))
    return "join the nodes in the mesh, or hold them with the scene's bonds, rigid or dirichlet";
  if (is_one_of(card.keyword, {"coupling", "kinematiccoupling", "distributingcoupling", "rigidbody"}))
    return "list a selector of those nodes under the scene's rigid, or put the load or the fixture on them";
  if (card.keyword == "embeddedelement") return "mesh the inclusion with its host, and give it a region";
  if (is_one_of(card.keyword, {"tie", "shelltosolidcoupling", "fastener", "cohesivebehavior"}) ||
      (card.keyword == "contactpair" && card.has("tied")))
    return "glue the parts with one of the scene's bonds";
  if (card.keyword == "displaybody") return "export the model without that instance";
  if (is_one_of(card.keyword, {"import", "symmetricmodelgeneration"}))
    return "export the mesh with every node and element written out";
  return nullptr;
}

SlenderKind slender_kind(std::string_view type) {
  if (starts_with_any(type, {"mass", "rotaryi"}))
    return {"put a mass on those nodes under the scene's loads", false, false};
  if (starts_with_any(type, {"spring", "conn", "dashpot", "gap", "dcoup"}))
    return {"use the scene's drives, bonds or fixtures in their place", false, true};
  return {"mesh them as a solid or as a film of their own, and join the two with one of the scene's bonds",
          true, false};
}

const char* special_element(std::string_view type) {
  if (starts_with_any(type, {"cax", "dcax"})) return "axisymmetry";
  if (starts_with_any(type, {"cpe"})) return "plane strain";
  if (starts_with_any(type, {"ac3d"})) return "acoustics";
  if (starts_with_any(type, {"ec3d"})) return "Eulerian flow";
  if (starts_with_any(type, {"coh3d", "gk3d"})) return "interface law";
  return nullptr;
}

}  // namespace lissom::mesh_io
