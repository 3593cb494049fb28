// Starts that touch or overlap.
#pragma once

#include "lissom/base/error.hpp"
#include "lissom/model/model.hpp"

namespace lissom {

/// `refuse_given` is for a start that was given vertex by vertex, which no key could have mended.
enum class OnOverlap : std::uint8_t { resolve, refuse, refuse_given };

/// Two objects touch when their gap is under this fraction of the contact range.
inline constexpr double touching_fraction = 0.1;

/// Lists of bodies, ascending.
struct StartLimits {
  std::vector<Index> given;       ///< they start elsewhere than at rest, and are left out
  std::vector<Index> unstrained;  ///< they cannot start as a press fit
};

/// Makes the start one from which contact can run: no two objects touch, no edge pierces a face, and no body
/// lies inside another, or on the wrong side of a collider in its pose at time 0. A film has a skin of half
/// its thickness and no inside. Pieces that share a rigid move as one, and may overlap as far as its embedded
/// vertices reach.
///
/// Objects that touch end one range apart, where the barrier exerts nothing. Connected parts are translated
/// along the axes that no fixture holds, into `model.start`. Where that cannot serve and the overlap is
/// shallow, a soft surface of `model.rest` is trimmed back instead. Neither stresses anything, and masses
/// stay. Under the exact law only a touch is trimmed, and an overlap is a press fit: it is squeezed in
/// `model.start`.
///
/// Returns an `initial_overlap` warning for each repair, but under that law for none of a mere touch. Throws
/// InputError, naming the pair and the place, for what cannot be untangled, and for a mesh whose inner faces
/// do not match if it is to meet itself.
std::vector<Warning> separate_start(Model& model, OnOverlap policy, const StartLimits& limits = {});

}  // namespace lissom
