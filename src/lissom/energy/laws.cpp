#include "lissom/energy/laws.hpp"

#include <fmt/ranges.h>

#include <utility>
#include "lissom/base/error.hpp"

namespace lissom {
namespace {

constexpr auto names = std::apply([](auto... laws) { return std::array{laws.name...}; }, Laws());

static_assert(std::apply([](auto... laws) { return ((names[std::size_t(laws.id)] == laws.name) && ...); },
                         std::tuple<NeoHookean, StableNeoHookean, Smith>()));

std::vector<LawKey> gather_keys() {
  std::vector<LawKey> all;
  for (std::size_t law = 0; law < law_count; ++law) {
    for (const LawKey& key : keys_of(Law(law))) {
      if (key.term < 0 && std::ranges::count(all, std::string_view(key.name), &LawKey::name) == 0)
        all.push_back(key);
    }
  }
  return all;
}

}  // namespace

constinit const std::span<const std::string_view> law_names = names;

bool is_rubber_law(Law law) {
  return with_law(law, [](auto one) { return is_rubber<decltype(one)>; });
}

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

const std::vector<LawKey>& all_law_keys() {
  static const std::vector<LawKey> all = gather_keys();
  return all;
}

std::vector<std::string_view> key_names(Law law) {
  std::vector<std::string_view> found;
  for (const LawKey& key : keys_of(law)) {
    if (key.term >= 0) return {"terms"};
    found.emplace_back(key.name);
  }
  return found;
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

double nominal_stress(const Material& material, double first_stretch, double second_stretch) {
  const double third = 1 / (first_stretch * second_stretch);
  const Mat3 stress =
      elastic_response(material, {{first_stretch, 0, 0}, {0, second_stretch, 0}, {0, 0, third}}).stress;
  return stress.x.x - stress.z.z * third / first_stretch;
}

// Each test's second stretch is a power of its first. Equibiaxial tension is uniaxial compression.
std::optional<Instability> find_instability(const Material& material) {
  constexpr std::array<std::pair<std::string_view, double>, 3> tests{
      {{"uniaxial", -0.5}, {"planar", 0}, {"equibiaxial", 1}}};
  constexpr int samples = 100;
  std::array<double, tests.size()> last{};
  for (int sample = 1; sample <= samples; ++sample) {
    const double stretch = std::pow(10.0, double(sample) / samples);
    for (std::size_t i = 0; i < tests.size(); ++i) {
      const double stress = nominal_stress(material, stretch, std::pow(stretch, tests[i].second));
      if (!(stress > std::exchange(last[i], stress))) return Instability{tests[i].first, stretch};
    }
  }
  return std::nullopt;
}

Stressed elastic_response(const Material& material, const Mat3& deformation) {
  return with_law(material.law, [&](auto law) {
    return elastic_response(law, moduli_of<double>(law, material), deformation, cofactor(deformation), 0.0);
  });
}

LawSlopes law_slopes(const Material& material, const Mat3& deformation) {
  return with_law(material.law, [&](auto law) { return law_slopes(law, material, deformation); });
}

ConstantSlopes work_slopes(const Material& material, const Mat3& deformation, const Mat3& rate) {
  const Invariants<double> at = invariants_of(deformation);
  return with_law(material.law, [&]<class ElasticLaw>(ElasticLaw law) {
    constexpr int extras = extra_count<ElasticLaw>();
    using Number = Jet<double, 2 + extras>;
    const auto seeded = [](double value, int direction) {
      Number number(value);
      number.slopes[direction] = 1;
      return number;
    };
    Extras<Number> constants;
    for (int i = 0; i < extras; ++i) constants[i] = seeded(material.extras[i], 2 + i);
    const Invariants<Number> by =
        law_response(law, moduli_of(law, seeded(material.mu, 0), seeded(material.lam, 1), constants),
                     Invariants<Number>{at.stretch, at.area, at.dilation})
            .by;
    Number work =
        by.stretch * (2 * contract(deformation, rate)) + by.dilation * contract(cofactor(deformation), rate);
    if (is_rubber<ElasticLaw>) work = work + by.area * (2 * contract(area_direction(deformation), rate));
    ConstantSlopes slopes{work.slopes[0], work.slopes[1]};
    for (int i = 0; i < extras; ++i) slopes.extras[i] = work.slopes[2 + i];
    return slopes;
  });
}

}  // namespace lissom
