// The laws as scenes see them, without their templates.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lissom/math/vector.hpp"
#include "lissom/model/material.hpp"

namespace lissom {

/// A constant that a law takes in place of a shear modulus. All but the first are the material's `extras`.
struct LawKey {
  enum class Sign : std::uint8_t { positive, not_negative, any };

  const char* name;
  const char* description;
  double shear_share = 0;  ///< mu is the sum of this times each key's value
  Sign sign = Sign::positive;
  std::optional<double> fallback;
  int term = -1;  ///< the entry of the material's list `terms` in which it stands, if in any
};

/// Throws InputError if no law has the name.
Law law_named(std::string_view name);

/// Empty for a law that takes young and poisson, or mu and lam.
std::span<const LawKey> keys_of(Law law);

/// Those of all laws that stand outside `terms`, each name once.
const std::vector<LawKey>& all_law_keys();

/// What a material gives for a law's constants: their names, or "terms".
std::vector<std::string_view> key_names(Law law);

/// The values of the keys of a material's law.
std::vector<double> key_values(const Material& material);

/// A material with these values of its law's keys, and as yet no lam and no density.
Material material_with_keys(Law law, std::span<const double> values);

/// The force over the area at rest along the first axis, if the material keeps its volume and is free along
/// the third.
double nominal_stress(const Material& material, double first_stretch, double second_stretch);

/// Where a law's force stops rising.
struct Instability {
  std::string_view test;
  double stretch;
};

/// The least such stretch up to 10, among a rubber's standard tests.
std::optional<Instability> find_instability(const Material& material);

}  // namespace lissom
