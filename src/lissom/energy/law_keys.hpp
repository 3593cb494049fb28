// The laws as scenes see them, without their templates.
#pragma once

#include <vector>

#include "lissom/model/material.hpp"

namespace lissom {

/// A constant that a law takes in place of a shear modulus. The first must be positive and the others not
/// negative; these others are the material's `extras`.
struct LawKey {
  const char* name;
  const char* description;
  double shear_share;  ///< mu is the sum of this times each key's value
};

/// Throws InputError if no law has the name.
Law law_named(std::string_view name);

/// Empty for a law that takes young and poisson, or mu and lam.
std::span<const LawKey> keys_of(Law law);

/// Those of all laws, each name once.
struct SharedLawKey : LawKey {
  bool may_be_zero;
};
const std::vector<SharedLawKey>& all_law_keys();

/// The values of the keys of a material's law.
std::vector<double> key_values(const Material& material);

/// A material with these values of its law's keys, and as yet no lam and no density.
Material material_with_keys(Law law, std::span<const double> values);

/// The curvature of the law's volume part at rest. Unless it is positive, the energy has no lower bound.
double volume_modulus(const Material& material);

}  // namespace lissom
