// What it means for a model that Lissom does not read a keyword or a type of element.
#pragma once

#include "lissom/io/mesh/abaqus_deck.hpp"

namespace lissom::mesh_io {

/// Whether the card is part of the mesh and its sets, or says nothing of the model.
bool is_mesh_card(const Card& card);

/// Whether it gives the elements of its ELSET a stiffness. Without one they only mark a surface or a curve.
bool is_section_card(const Card& card);

/// What a scene has in place of a keyword that constrains the mesh. Null for any other keyword.
const char* remedy_for_keyword(const Card& card);

/// A kind of element that has fewer dimensions than the mesh.
struct SlenderKind {
  const char* remedy;
  bool needs_section;  ///< to be more than a mark
  bool is_link;        ///< it may name its nodes across instances, so it is not known where it acts
};

/// A type is given in lower case, here and below.
SlenderKind slender_kind(std::string_view type);

/// What else than an ordinary solid or shell this type of element is, or null.
const char* special_element(std::string_view type);

}  // namespace lissom::mesh_io
