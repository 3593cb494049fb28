#include "lissom/energy/laws.hpp"

#include <fmt/ranges.h>

#include "lissom/base/error.hpp"

namespace lissom {
namespace {

constexpr auto names = std::apply([](auto... laws) { return std::array{laws.name...}; }, Laws());

static_assert(names[std::size_t(NeoHookean::id)] == NeoHookean::name &&
              names[std::size_t(Smith::id)] == Smith::name);

std::vector<SharedLawKey> gather_keys() {
  std::vector<SharedLawKey> all;
  for (std::size_t law = 0; law < law_count; ++law) {
    const std::span<const LawKey> keys = keys_of(Law(law));
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (std::ranges::count(all, std::string_view(keys[i].name), &LawKey::name) == 0)
        all.push_back({keys[i], i > 0});
    }
  }
  return all;
}

}  // namespace

constinit const std::span<const std::string_view> law_names = names;

Law law_named(std::string_view name) {
  const auto* const found = std::ranges::find(names, name);
  if (found != names.end()) return Law(found - names.begin());
  throw InputError(fmt::format("there is no law '{}'; the laws are {}", name, fmt::join(names, ", ")));
}

std::span<const LawKey> keys_of(Law law) {
  return with_law(law, []<class ElasticLaw>(ElasticLaw) -> std::span<const LawKey> {
    if constexpr (has_keys<ElasticLaw>) {
      static_assert(ElasticLaw::keys[0].shear_share > 0 && extra_count<ElasticLaw>() <= most_extras);
      return ElasticLaw::keys;
    } else {
      return {};
    }
  });
}

const std::vector<SharedLawKey>& all_law_keys() {
  static const std::vector<SharedLawKey> all = gather_keys();
  return all;
}

std::vector<double> key_values(const Material& material) {
  const std::span<const LawKey> keys = keys_of(material.law);
  if (keys.empty()) return {};
  std::vector values{material.mu};
  for (std::size_t i = 1; i < keys.size(); ++i) {
    values.push_back(material.extras[i - 1]);
    values[0] -= keys[i].shear_share * values[i];
  }
  values[0] /= keys[0].shear_share;
  return values;
}

Material material_with_keys(Law law, std::span<const double> values) {
  const std::span<const LawKey> keys = keys_of(law);
  if (values.size() != keys.size()) {
    throw InputError(fmt::format("the law {} has {} keys of its own, not {}", law_names[std::size_t(law)],
                                 keys.size(), values.size()));
  }
  Material material{.law = law};
  for (std::size_t i = 0; i < keys.size(); ++i) {
    material.mu += keys[i].shear_share * values[i];
    if (i > 0) material.extras[i - 1] = values[i];
  }
  return material;
}

double volume_modulus(const Material& material) {
  return with_law(material.law,
                  [&](auto law) { return law.volume_slopes(moduli_of<double>(law, material), 0.0).second; });
}

}  // namespace lissom
