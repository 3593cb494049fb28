#include "lissom/solve/host_hessian.hpp"

#include "lissom/base/archive.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

MaterialFrames frames_for(const Potential& potential, const std::optional<CoarseSpace>& coarse) {
  const Topology& topology = potential.topology();
  if (coarse) return {potential.model(), topology, coarse->patches(), coarse->patches_at_nodes(topology)};
  Lists singles;
  for (Index vertex = 0; vertex < potential.model().vertex_count(); ++vertex) {
    singles.items.push_back(vertex);
    singles.end_list();
  }
  return {potential.model(), topology, singles, topology.neighbours};
}

Lists pattern_of_rigids(const Potential& potential) {
  const Index count = potential.model().vertex_count(), first = potential.model().body_vertex_count();
  return Lists::distinct(count, count, [&](Index vertex, const auto& add) {
    for (const Index other : potential.pattern()[vertex]) {
      if (other == vertex || std::min(vertex, other) >= first) add(other);
    }
  });
}

}  // namespace

HostHessian::HostHessian(const Potential& potential, Space space, MembraneTangent* tangent)
    : FactoredHessian(potential),
      space_(space),
      tangent_(tangent),
      coarse_(space == Space::coarse
                  ? std::make_optional<CoarseSpace>(potential.model(), potential.topology())
                  : std::nullopt),
      contact_nodes_(coarse_ ? std::make_optional<ContactNodes>(*coarse_, potential) : std::nullopt),
      own_pattern_(space == Space::rigids ? pattern_of_rigids(potential) : Lists()),
      frames_(frames_for(potential, coarse_)) {
  factor_ = std::make_unique<ConstrainedFactor>(
      potential,
      coarse_                ? contact_nodes_->pattern()
      : space == Space::full ? potential.pattern()
                             : own_pattern_,
      space == Space::full ? Ordering::dissection : Ordering::least_degree);
}

void HostHessian::measure_frames(const Field& position, std::vector<Mat3>& rotations) {
  if (tangent_ == nullptr && curvature_ != Curvature::isotropic) return frames_.measure(position, rotations);
  rotations.resize(position.size(), Mat3::identity());
}

// Turning the nodes in place of the vertices would be cheaper, but it stirs up the combinations of nodes that
// move no vertex, and the factor amplifies those without bound.
void HostHessian::turn_to(std::vector<Mat3> rotations) {
  turned_rotations_ = rotations;
  for (std::size_t node = 0; node < rotations.size(); ++node)
    rotations[node] = rotations[node] * transposed(factored_rotations_[node]);
  const Field& free = potential_.inertia.free;
  turns_.resize(free.size());
  const Index first = space_ == Space::rigids ? potential_.model().body_vertex_count() : 0;
  const auto set = [&](std::size_t vertex, const Mat3& turn) {
    const Vec3 axes = Index(vertex) < first ? Vec3() : free[vertex];
    turns_[vertex] = {axes.x * times(axes, turn.x), axes.y * times(axes, turn.y),
                      axes.z * times(axes, turn.z)};
  };
  if (coarse_) {
    coarse_->spread(rotations, set);
  } else {
    parallel_for(free.size(), light_grain, [&](std::size_t vertex) { set(vertex, rotations[vertex]); });
  }
  if (potential_.matrix_sweep().owner() == this) potential_.matrix_sweep().turn(turns_);
}

// A rigid is so stiff that its turn must be exact.
void HostHessian::rotate_rigids(const Field& position) {
  const Model& model = potential_.model();
  for (std::size_t i = 0; i < model.rigids.size(); ++i) {
    const Mat3 turn = model.pose_of(model.rigids[i], position).rotation * transposed(factored_poses_[i]);
    std::fill_n(turns_.begin() + model.rigids[i].first_control, 4, turn);
  }
}

BlockMatrix HostHessian::restricted(BlockMatrix hessian) const {
  if (space_ == Space::full) return hessian;
  if (coarse_) return contact_nodes_->assemble(contact_nodes_->parts_of(hessian));
  BlockMatrix corners(own_pattern_);
  for (Index row = potential_.model().body_vertex_count(); row < hessian.size(); ++row) {
    for (const Index column : own_pattern_[row]) corners(row, column) = hessian(row, column);
  }
  return corners;
}

void HostHessian::follow_contacts() {
  if (!coarse_ || !contact_nodes_->update(potential_)) return;
  factor_->replan();
  bare_.reset();
  if (!parts_) return;
  factor_->set_smooth(contact_nodes_->assemble(*parts_));
  if (lm_damping_ > 0) load_lm_damping(lm_damping_);
}

void HostHessian::map_constraints() {
  map_.reset(potential_.constraints(), potential_.dofs(), coarse_ ? &*coarse_ : nullptr,
             coarse_ ? &*contact_nodes_ : nullptr, [&](Index vertex) { return turns_[vertex]; });
  linearise_constraints();
}

// Inertia is isotropic, so it is the same however the factor has been turned.
void HostHessian::load_lm_damping(double lm_damping) {
  if (!bare_) {
    bare_ = factor_->smooth();
    BlockMatrix inertia(potential_.pattern());
    for (Index vertex = 0; vertex < inertia.size(); ++vertex) {
      const Vec3 own = potential_.inertia.stiffness[vertex] * potential_.inertia.free[vertex];
      inertia(vertex, vertex) = {{own.x, 0, 0}, {0, own.y, 0}, {0, 0, own.z}};
    }
    inertia_ = restricted(std::move(inertia));
  }
  BlockMatrix sum = *bare_;
  sum.add_scaled(lm_damping_ = lm_damping, inertia_.value());
  factor_->set_smooth(std::move(sum));
}

bool HostHessian::feeds_sweeps() const {
  return !potential_.matrix_sweep().empty() && space_ != Space::rigids && curvature_ != Curvature::isotropic;
}

void HostHessian::load(const Field& position, double lm_damping) {
  measure_frames(position, factored_rotations_);
  turn_to(factored_rotations_);
  factored_poses_.clear();
  for (const Rigid& rigid : potential_.model().rigids)
    factored_poses_.push_back(potential_.model().pose_of(rigid, position).rotation);
  factored_rigidity_ = potential_.rigidity;
  rotate_rigids(position);
  parts_.reset();
  follow_contacts();
  map_constraints();
  BlockMatrix hessian = potential_.hessian(position, curvature_, tangent_);
  if (feeds_sweeps()) {
    potential_.matrix_sweep().load(hessian, this);
    potential_.matrix_sweep().turn(turns_);
  }
  if (coarse_) parts_ = contact_nodes_->parts_of(hessian);
  factor_->set_smooth(coarse_ ? contact_nodes_->assemble(*parts_) : restricted(std::move(hessian)));
  bare_.reset();
  lm_damping_ = 0;
  if (lm_damping > 0) load_lm_damping(lm_damping);
}

bool HostHessian::update(const Field& position) {
  const bool has_lost_sweeps = feeds_sweeps() && potential_.matrix_sweep().owner() != this;
  if ((factored_rigidity_ != potential_.rigidity || has_lost_sweeps) &&
      !factor(position, curvature_ == Curvature::isotropic ? curvature_ : Curvature::exact, lm_damping_))
    return false;
  if (turns_.empty()) turn_to(turned_rotations_);  // `serialise` leaves them out
  measure_frames(position, rotations_);
  const auto is_near = [](const Mat3& a, const Mat3& b) {
    return squared_norm(a - b) < tuning::stale_rotation;
  };
  if (!std::ranges::equal(rotations_, turned_rotations_, is_near)) turn_to(rotations_);
  rotate_rigids(position);
  follow_contacts();
  map_constraints();
  return true;
}

void HostHessian::gather(const Field& of_vertices, Field& of_nodes) {
  const auto turned_back = [&](std::size_t vertex) {
    return transposed(turns_[vertex]) * of_vertices[vertex];
  };
  if (coarse_) {
    if (contact_nodes_->vertices().empty()) return coarse_->gather(turns_, of_vertices, of_nodes);
    Field on_grid = of_vertices;
    for (const Index vertex : contact_nodes_->vertices()) on_grid[vertex] = {};
    coarse_->gather(turns_, on_grid, of_nodes);
    for (const Index vertex : contact_nodes_->vertices()) of_nodes.push_back(turned_back(vertex));
    return;
  }
  of_nodes.resize(turns_.size());
  parallel_for(turns_.size(), light_grain,
               [&](std::size_t vertex) { of_nodes[vertex] = turned_back(vertex); });
}

void HostHessian::spread(const Field* from, double size, Field& to) const {
  to.resize(turns_.size());
  const auto set = [&](std::size_t vertex, const Vec3& step) {
    const Vec3 move = turns_[vertex] * (size * step);
    to[vertex] = from != nullptr ? (*from)[vertex] + move : move;
  };
  if (coarse_) {
    coarse_->spread(turns_, step_, size, from, to);
    for (const Index vertex : contact_nodes_->vertices()) set(vertex, step_[contact_nodes_->node_of(vertex)]);
    return;
  }
  parallel_for(turns_.size(), light_grain, [&](std::size_t vertex) { set(vertex, step_[vertex]); });
}

void HostHessian::serialise(Archive& archive, bool is_in_use) {
  if (coarse_) contact_nodes_->serialise(archive);
  factor_->serialise(archive, is_in_use);
  if (!is_in_use) return;
  if (coarse_) {
    if (archive.is_reading()) parts_ = {BlockMatrix(contact_nodes_->grid_pattern())};
    archive.block(std::span(parts_.value().grid.row(0), contact_nodes_->grid_pattern().items.size()));
    archive(parts_->springs);
    archive.expect(parts_->springs.size() ==
                   (contact_nodes_->is_needed() ? potential_.model().rest.size() : 0));
  }
  archive(curvature_, factored_rotations_, turned_rotations_, factored_poses_, factored_rigidity_);
  if (feeds_sweeps() && archive.exchange(potential_.matrix_sweep().owner() == this))
    potential_.matrix_sweep().serialise(archive, this);
  const Index nodes = coarse_ ? coarse_->node_count() : factor_->smooth().size();
  archive.expect(curvature_ <= Curvature::isotropic && (curvature_ != Curvature::isotropic || !coarse_) &&
                 Index(factored_rotations_.size()) == nodes && Index(turned_rotations_.size()) == nodes &&
                 factored_poses_.size() == potential_.model().rigids.size());
}

}  // namespace lissom
