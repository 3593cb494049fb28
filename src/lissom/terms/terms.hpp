// What each folder of terms gives to the table.
#pragma once

#include "lissom/energy/term.hpp"

namespace lissom {

// The terms of the bodies themselves. Each is null for a model that lacks its kind.
std::unique_ptr<Term> make_solid_term(const Model& model, const Topology& topology);
std::unique_ptr<Term> make_membrane_term(const Model& model, const Topology& topology);
std::unique_ptr<Term> make_bending_term(const Model& model, const Topology& topology);
std::unique_ptr<Term> make_carrier_term(const Model& model, const Topology& topology);
std::unique_ptr<Term> make_orthogonality_term(const Model& model, const Topology& topology);
std::unique_ptr<Term> make_contact_term(const Model& model, const Topology& topology);

/// For each vertex, the topology's neighbours if both are corners of affine bodies or carriers.
Lists corners_pattern(const Model& model, const Topology& topology);

}  // namespace lissom
