#include "lissom/adjoint/taped_step.hpp"

namespace lissom {
namespace {

TapedMatrix frame_of(const std::array<TapedVector, 3>& corners) {
  return frame_from(corners[1] - corners[0], corners[2] - corners[0]);
}

// It follows the links that `drive_links` and `add_bond_links` make, and their read-outs.
class TieRecorder {
 public:
  TieRecorder(const SolveView& view, TapedStep& step)
      : view_(view),
        step_(step),
        tape_(step.tape()),
        model_(view.potential.model()),
        ties_(view.potential.ties),
        sinks_(view.cotangents.constants) {}

  void record_drives() {
    std::size_t gear = model_.drives.size();
    for (std::size_t i = 0; i < model_.drives.size(); ++i) {
      const Schedule::Drive& order = view_.schedule.drives[i];
      Schedule::Drive& sink = view_.by_schedule.drives[i];
      const TapedVector direction = tape_.input(model_.drives[i].direction, sinks_.drive_directions[i]);
      const Link& link = ties_.links[i];
      const Taped limit = double(link.count) * tape_.input(order.max_force, sink.max_force);
      const Taped pull = record_axial(link, direction, tape_.input(order.distance, sink.distance), limit);
      step_.add_loss(-view_.weights.drives[i] * link.weights[0] * pull);
      if (gear < ties_.first_bond && ties_.links[gear].vertices == link.vertices) {
        const Link& geared = ties_.links[gear++];
        record_axial(geared, direction, tape_.input(order.shift, sink.shift), geared.friction.limit);
      }
    }
  }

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
  TapedVector first_position(Index vertex) {
    return tape_.input(view_.constants.start[vertex], sinks_.start[vertex]);
  }

  // The turn of a triangle since the run began.
  TapedMatrix turn_of(const Triangle& frame) {
    const auto& [a, b, c] = frame;
    return frame_of({step_.position(a), step_.position(b), step_.position(c)}) *
           transposed(frame_of({first_position(a), first_position(b), first_position(c)}));
  }

  Taped record_axial(const Link& link, const TapedVector& direction, const Taped& distance,
                     const Taped& limit) {
    TapedVector moved;
    for (int i = 0; i < link.count; ++i)
      moved += link.weights[i] * (step_.position(link.vertices[i]) - first_position(link.vertices[i]));
    const Taped lag = dot(direction, moved) - distance;
    const Taped pull = friction_secant(limit, link.friction.give, lag.value < 0 ? -lag : lag) * lag;
    for (int i = 0; i < link.count; ++i)
      step_.add_link_gradient(link.vertices[i], link.weights[i] * pull * direction);
    return pull;
  }

  void record_point(const BondPoint& point, std::size_t index, const std::optional<TapedPose>& motion,
                    const Wrench& read_out) {
    if (view_.start.damage[index] == 1) return;
    const BondPointConstants& constants = view_.constants.bond_points[index];
    BondPointConstants& sink = sinks_.bond_points[index];
    const Cohesion<Taped> law{tape_.input(constants.peak, sink.peak), tape_.input(constants.end, sink.end),
                              tape_.input(view_.start.damage[index], view_.by_start.damage[index])};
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
    step_.add_loss(view_.by_end.damage[index] * law.damage_at(length));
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
    const Link& link = ties_.links[ties_.first_bond + model_.bond_point_count() + index];
    if (link.count == 0 || link.cohesion.peak == 0) return;
    HingeConstants& sink = sinks_.hinges[index];
    std::array<Taped, 4> weights;
    std::array<TapedVector, 4> corners;
    TapedVector bent, at_first;
    for (int i = 0; i < 4; ++i) {
      weights[i] = tape_.input(hinge.weights[i], sink.weights[i]);
      corners[i] = step_.position(hinge.vertices[i]);
      bent += weights[i] * corners[i];
      at_first += weights[i] * first_position(hinge.vertices[i]);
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

void record_ties(const SolveView& view, TapedStep& step) {
  TieRecorder recorder(view, step);
  recorder.record_drives();
  recorder.record_bonds();
}

}  // namespace lissom
