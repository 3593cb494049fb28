#pragma once

#include "lissom/energy/term.hpp"

namespace lissom {

/// The places in a cup's arrays. Its one formula is the pump's vacuum, and its elements are the faces within
/// its lip and then those of the objects.
namespace suction {
enum Constant : std::uint8_t { build_time };
enum Setting : std::uint8_t { cup_face_count, seal_gap, lip_area };
enum Output : std::uint8_t { vacuum_out = 6, area_out, gap_out };  // after the force and the torque
enum History : std::uint8_t { is_sealed, vacuum, history_size };
}  // namespace suction

/// A vacuum between a cup and the part of an object that its lip encloses.
///
/// It acts in a stage if the lip is sealed at the start, unless the balance shows that it has lifted. Its
/// pressure p follows the pump's P by dp/dt = (P - p) / build_time. In statics p is P, and a lip also seals
/// within a solve.
///
/// The footprint and the skirt are lagged data, and the pressure follows the faces between two updates.
std::unique_ptr<Term> make_suction_term(const Model& model, const Topology& topology, const Batch& batch);

}  // namespace lissom
