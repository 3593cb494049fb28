// The nodes and elements of an Abaqus input file.
#pragma once

#include "lissom/io/mesh/abaqus_deck.hpp"
#include "lissom/io/mesh/draft.hpp"

namespace lissom::mesh_io {

/// x becomes axes x + origin.
struct Frame {
  Mat3 axes = Mat3::identity();
  Vec3 origin;

  Vec3 operator()(const Vec3& point) const { return axes * point + origin; }
};

/// The frames that the data of *INSTANCE and *SYSTEM give.
Frame instance_frame(const Card& card);
Frame system_frame(const Card& card);

/// These add a card's items to the draft, and their numbers to those of its instance.
void read_node_card(const Card& card, const Frame& system, const Frame& instance, Numbering& nodes,
                    Draft& draft);
void read_element_card(const Card& card, const Numbering& nodes, Index first_vertex, Numbering& elements,
                       Draft& draft);

/// Adds to a surface the face, side, edge or end of a cell that has this name in *SURFACE. No name stands for
/// every face. Returns false for a name that is not read.
bool add_faces(Index cell, std::string_view name, DraftGroup& surface, Draft& draft);

}  // namespace lissom::mesh_io
