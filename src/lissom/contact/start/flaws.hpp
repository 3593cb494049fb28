// Where one part's own surface is unfit for self-contact.
#pragma once

#include "lissom/contact/start/trim.hpp"

namespace lissom::start {

struct Flaw {
  enum class Kind : std::uint8_t {
    mismatch,  ///< faces of neighbouring tets lie on each other without being the same face
    crossing,  ///< an edge pierces a face
    touching,  ///< faces that share no vertex have no gap, as in a cut
  };

  Kind kind;
  std::array<Index, 2> faces;
  Vec3 place;
};

/// In the order of their kinds, and then of their faces.
std::vector<Flaw> find_flaws(const Piece& part);

/// The trim that removes the crossings and touches and opens about `gap` there, if it is shallow.
std::optional<Trim> trim_flaws(const Model& model, const Piece& part, double gap);

}  // namespace lissom::start
