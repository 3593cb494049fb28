#include <fmt/format.h>

#include "lissom/energy/law_keys.hpp"
#include "lissom/io/scene/build.hpp"

namespace lissom::scene {
namespace {

bool reads(Law law, std::string_view name) {
  const std::span<const LawKey> keys = keys_of(law);
  if (keys.empty()) return !is_law_key(name);
  if (name == "young" || name == "mu" || name == "lam") return false;
  return !is_law_key(name) || name == "bulk_modulus" || std::ranges::count(keys, name, &LawKey::name) > 0;
}

std::string what_it_takes(Law law) {
  std::vector<std::string> names;
  for (const LawKey& key : keys_of(law)) names.emplace_back(key.name);
  return fmt::format(
      "model {} takes {}", law_names[std::size_t(law)],
      names.empty() ? "young and poisson, or mu and lam" : listed(names) + ", with poisson or bulk_modulus");
}

void refuse_foreign_constants(const Node& node, Law law) {
  for (const Node& entry : node.children) {
    if (reads(law, entry.key)) continue;
    std::vector<std::string> readers;
    for (std::size_t other = 0; other < law_names.size(); ++other) {
      if (reads(Law(other), entry.key)) readers.emplace_back(law_names[other]);
    }
    entry.fail("{}; for '{}', give model: {}", what_it_takes(law), entry.key, listed(readers, "or"));
  }
}

void refuse_unstable(const Node& node, const Material& material) {
  if (material.bulk_modulus() <= 0) {
    node.fail(
        "lam = {:g} is out of range: with mu = {:g} it must be above -2 mu / 3 = {:g}, or the material gives "
        "way to any pressure",
        material.lam, material.mu, -2 * material.mu / 3);
  }
  if (!std::isnormal(material.mu * material.bulk_modulus())) {
    node.fail("mu = {:g} and lam = {:g} are out of range: their product does not fit a number", material.mu,
              material.lam);
  }
  if (const double modulus = volume_modulus(material); modulus <= 0) {
    const Material least{.mu = material.mu, .lam = material.lam - modulus};
    node.fail(
        "Poisson's ratio {:g} is out of range: with these constants model {} needs one above {:g}, or a "
        "bulk_modulus above {:g}",
        material.poisson(), law_names[std::size_t(material.law)], least.poisson(), least.bulk_modulus());
  }
}

/// Reads one `material` key over a base, from which it takes what it leaves out.
struct Reader {
  const Node& node;
  const Material& base;
  std::size_t tet;
  bool keeps_bulk_modulus;  // of the base, rather than its Poisson's ratio

  bool has(std::string_view key) const { return node.find(key) != nullptr; }

  double number(std::string_view key, double otherwise) const {
    const Node* entry = node.find(key);
    if (entry == nullptr) return otherwise;
    return entry->is_array() ? entry->array->values[tet] : entry->number();
  }

  Material by_pair() const {
    if (!has("young") && !has("poisson"))
      return {.mu = number("mu", base.mu), .lam = number("lam", base.lam)};
    return Material::from_young(number("young", base.young()), number("poisson", base.poisson()), 0);
  }

  Material by_keys(Law law) const {
    const std::span<const LawKey> keys = keys_of(law);
    std::vector<double> values = law == base.law ? key_values(base) : std::vector(keys.size(), 0.0);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (law != base.law && !has(keys[i].name))
        node.fail("the key '{}' is missing; {}", keys[i].name, what_it_takes(law));
      values[i] = number(keys[i].name, values[i]);
    }
    Material material = material_with_keys(law, values);
    if (has("bulk_modulus") || (keeps_bulk_modulus && !has("poisson"))) {
      material.lam = number("bulk_modulus", base.bulk_modulus()) - 2 * material.mu / 3;
    } else {
      const double poisson = number("poisson", base.poisson());
      material.lam = 2 * material.mu * poisson / (1 - 2 * poisson);
    }
    return material;
  }

  Material read() const {
    const Law law = has("model") ? law_named(node["model"].text) : base.law;
    refuse_foreign_constants(node, law);
    Material material = keys_of(law).empty() ? by_pair() : by_keys(law);
    material.law = law;
    material.density = number("density", base.density);
    material.damping = number("damping", base.damping);
    refuse_unstable(node, material);
    return material;
  }
};

}  // namespace

Material solid_material(const Node& material, std::size_t tet) {
  return Reader{material, {}, tet, false}.read();
}

Material region_material(const Node& material, const Node& of_body, const Material& base) {
  return Reader{material, base, 0, of_body.find("bulk_modulus") != nullptr}.read();
}

bool is_law_key(std::string_view name) {
  return name == "bulk_modulus" || std::ranges::count(all_law_keys(), name, &LawKey::name) > 0;
}

}  // namespace lissom::scene
