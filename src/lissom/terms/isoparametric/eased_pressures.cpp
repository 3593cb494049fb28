#include "lissom/terms/isoparametric/eased_pressures.hpp"

#include <utility>

#include "lissom/base/archive.hpp"

namespace lissom {
namespace {

constexpr double over_relaxation = 1.4;      // saves a fifth of the iterations on a beam, a pad and a drop
constexpr double stress_per_tolerance = 25;  // the root mean square of its relative error

}  // namespace

bool EasedPressures::is_needed(const Model& model, std::span<const Index> tets) {
  return std::ranges::any_of(tets, [&](Index tet) {
    const double lam = model.material_of(tet).lam / model.material_of(tet).mu;
    return eased_lam(lam) < lam;
  });
}

EasedPressures::EasedPressures(const Model& model, const Topology& topology, ElementSet<10>& elements)
    : elements_(elements),
      rows_(elements.blocks().size()),
      misses_(topology.parts.size()),
      unused_(model.rest.size()) {
  const Index* tet = elements.tets().data();
  for (Index index = 0; index < Index(rows_.size()); ++index) {
    const ElementBlock<10>& block = elements.blocks()[index];
    for (Index lane = 0; lane < block.size && block.volumes[0][lane] > 0; ++lane, ++tet) {
      const TetElement<10> element(model, *tet);
      const double lam = model.material_of(*tet).lam / element.material.mu;
      const double mean_lam = eased_lam(lam) < lam ? eased_lam(lam) * element.material.mu : element.mean_lam;
      rows_[index].stiffness[lane] = mean_lam / element.volume;
      const double area = element.volume * std::sqrt(squared_norm(element.rest_inverses[0]));
      lanes_.push_back({index, lane, topology.part_of[element.vertices[0]], block.mean_stiffness[lane],
                        16 * std::numeric_limits<double>::epsilon() * area,
                        1e-14 * element.material.mu * element.volume,
                        element.volume / (3 * element.material.mu), element.vertices[0]});
    }
  }
}

void EasedPressures::begin_step(const Field& start) {
  start_ = &start;
  is_on = false;
  is_known_ = is_known_ && is_predicted_;
  is_predicted_ = false;
}

void EasedPressures::apply_to(std::size_t i, TetElement<10>& element) const {
  if (!is_on) return;
  const Lane& one = lanes_[i];
  element.mean_lam = rows_[one.block].stiffness[one.lane] * element.volume;
  element.multiplier = rows_[one.block].multiplier[one.lane];
}

void EasedPressures::measure(const Field& position) { elements_.evaluate(position, unused_, rows_.data()); }

void EasedPressures::begin() {
  std::ranges::fill(misses_, 0);
  if (std::exchange(is_predicted_, true) && is_known_) return;
  if (!is_known_) measure(*start_);
  for (Lane& one : lanes_) {
    EasedRows& rows = rows_[one.block];
    double& multiplier = rows.multiplier[one.lane];
    if (!is_known_)
      one.earlier = multiplier = (one.stiffness - rows.stiffness[one.lane]) * rows.growth[one.lane];
    multiplier += multiplier - std::exchange(one.earlier, multiplier);
  }
  is_known_ = true;
}

// To first order, the energy errs by the tension's work on the growth that the true stiffness would not
// allow. A stress, which is taken from the positions alone, errs by that growth times the true stiffness.
void EasedPressures::update(const Field& position) {
  if (!elements_.was_last_at(position)) measure(position);
  struct Sums {
    double work = 0, rounding = 0, scatter = 0, energy = 0;
  };
  std::vector<Sums> sums(misses_.size());
  for (const Lane& one : lanes_) {
    EasedRows& rows = rows_[one.block];
    const double stiffness = rows.stiffness[one.lane], growth = rows.growth[one.lane];
    const double tension = rows.multiplier[one.lane] + stiffness * growth;
    const double excess = stiffness < one.stiffness ? growth - tension / one.stiffness : 0;
    const double rounding = one.rounding * largest_magnitude(position[one.corner]);
    const double stray = one.stiffness * std::max(std::abs(excess) - rounding, 0.0);
    Sums& sum = sums[one.part];
    sum.work += tension * excess;
    sum.rounding += std::abs(tension) * rounding;
    sum.scatter += one.compliance * stray * stray;
    sum.energy += 2 * rows.energy[one.lane] + one.least_energy;
    rows.multiplier[one.lane] += over_relaxation * stiffness * excess;
  }
  for (std::size_t part = 0; part < sums.size(); ++part) {
    const auto [work, rounding, scatter, energy] = sums[part];
    const auto share_of = [whole = energy](double some) {
      return some > 0 ? some / std::max(whole, some) : 0;
    };
    misses_[part] = std::max(std::abs(work) > rounding ? share_of(std::abs(work)) : 0,
                             std::sqrt(share_of(scatter)) / stress_per_tolerance);
  }
}

void EasedPressures::serialise(Archive& archive) {
  is_known_ = archive.exchange(is_known_);
  is_predicted_ = archive.exchange(is_predicted_);
  for (Lane& one : lanes_) archive(rows_[one.block].multiplier[one.lane], one.earlier);
}

}  // namespace lissom
