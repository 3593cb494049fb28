#include "lissom/adjoint/taped_step.hpp"
#include "lissom/terms/bond/bond_term.hpp"

namespace lissom {
namespace {

TapedMatrix frame_of(const std::array<TapedVector, 3>& corners) {
  return frame_from(corners[1] - corners[0], corners[2] - corners[0]);
}

// It follows the links that `BondTerm` makes, and their read-outs.
class BondRecorder {
 public:
  BondRecorder(const SolveView& view, TapedStep& step, const Ties& ties)
      : view_(view),
        step_(step),
        tape_(step.tape()),
        model_(view.potential.model()),
        ties_(ties),
        sinks_(view.cotangents.constants) {}

  void record_bonds() {
    for (std::size_t i = 0; i < model_.bonds.size(); ++i) {
      const Bond& bond = model_.bonds[i];
      std::optional<TapedPose> motion;
      if (bond.collider) {
        const Index collider = *bond.collider;
        const TapedPose first =
                            step_.pose(view_.constants.first_poses[collider], sinks_.first_poses[collider]),
                        now = step_.pose(view_.schedule.colliders[collider],
                                         view_.by_schedule.colliders[collider]);
        const TapedMatrix turn = now.turn * transposed(first.turn);
        motion = {turn, now.shift - turn * first.shift};
      }
      for (std::size_t k = 0; k < bond.points.size(); ++k)
        record_point(bond.points[k], bond.first_point + k, motion, view_.weights.bonds[i]);
    }
    std::size_t index = 0;
    for (std::size_t i = 0; i < model_.bonds.size(); ++i) {
      for (const SeamHinge& hinge : model_.bonds[i].hinges)
        record_hinge(hinge, index++, view_.weights.bonds[i]);
    }
  }

 private:
  // The turn of a triangle since the run began.
  TapedMatrix turn_of(const Triangle& frame) {
    const auto& [a, b, c] = frame;
    return frame_of({step_.position(a), step_.position(b), step_.position(c)}) *
           transposed(frame_of({step_.first_position(a), step_.first_position(b), step_.first_position(c)}));
  }

  void record_point(const BondPoint& point, std::size_t index, const std::optional<TapedPose>& motion,
                    const Wrench& read_out) {
    const std::size_t in_history = model_.counts.history + index;
    if (view_.start.history[in_history] == 1) return;
    const BondPointConstants& constants = view_.constants.bond_points[index];
    BondPointConstants& sink = sinks_.bond_points[index];
    const Cohesion<Taped> law{tape_.input(constants.peak, sink.peak), tape_.input(constants.end, sink.end),
                              step_.history(in_history)};
    const TapedPose pose = motion ? *motion : TapedPose{turn_of(point.frame)};
    const TapedVector rest_normal = tape_.input(point.normal, sink.normal), normal = pose.turn * rest_normal;
    const TapedVector offset = tape_.input(point.offset, sink.offset);
    std::array<Taped, 5> weights;
    TapedVector slip = -pose(offset);
    for (int i = 0; i < point.count; ++i) {
      weights[i] = tape_.input(point.weights[i], sink.weights[i]);
      slip += weights[i] * step_.position(point.vertices[i]);
    }
    const TapedVector closing = std::min(dot(normal, slip), Taped(0)) * normal, opening = slip - closing;
    const Taped length = norm(opening);
    const TapedVector pull = law.secant(length) * opening + law.stiffness() * closing;
    for (int i = 0; i < point.count; ++i) step_.add_link_gradient(point.vertices[i], weights[i] * pull);
    if (point.is_above_film()) add_lever(point.frame, dot(offset, rest_normal), normal, pull);
    step_.set_history(in_history, law.damage_at(length));
    step_.add_loss(read_out, pull, step_.position(point.vertices[0]));
  }

  void add_lever(const Triangle& frame, const Taped& height, const TapedVector& normal,
                 const TapedVector& pull) {
    const TapedVector first = step_.position(frame[1]) - step_.position(frame[0]),
                      second = step_.position(frame[2]) - step_.position(frame[0]),
                      area = cross(first, second);
    const TapedVector turned = height / squared_norm(area) * cross(area, pull);
    const Taped one = dot(turned, second), other = -dot(turned, first);
    step_.add_link_gradient(frame[0], -(one + other) * normal);
    step_.add_link_gradient(frame[1], one * normal);
    step_.add_link_gradient(frame[2], other * normal);
  }

  void record_hinge(const SeamHinge& hinge, std::size_t index, const Wrench& read_out) {
    const Link& link = ties_.links[model_.bond_point_count() + index];
    if (link.count == 0 || link.cohesion.peak == 0) return;
    HingeConstants& sink = sinks_.hinges[index];
    std::array<Taped, 4> weights;
    std::array<TapedVector, 4> corners;
    TapedVector bent, at_first;
    for (int i = 0; i < 4; ++i) {
      weights[i] = tape_.input(hinge.weights[i], sink.weights[i]);
      corners[i] = step_.position(hinge.vertices[i]);
      bent += weights[i] * corners[i];
      at_first += weights[i] * step_.first_position(hinge.vertices[i]);
    }
    const TapedVector pull =
        tape_.input(hinge.stiffness, sink.stiffness) *
        (bent - turn_of({hinge.vertices[0], hinge.vertices[1], hinge.vertices[2]}) * at_first);
    for (int i = 0; i < 4; ++i) step_.add_link_gradient(hinge.vertices[i], weights[i] * pull);
    step_.add_loss(read_out, -(weights[3] * pull), corners[3]);
  }

  const SolveView& view_;
  TapedStep& step_;
  Tape& tape_;
  const Model& model_;
  const Ties& ties_;
  Constants& sinks_;
};

}  // namespace

void BondTerm::linearise(TapedStep& step) { BondRecorder(step.view(), step, ties_).record_bonds(); }

}  // namespace lissom
