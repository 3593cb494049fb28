#include "lissom/contact/overlap.hpp"

#include <fmt/ranges.h>

#include "lissom/contact/scales.hpp"
#include "lissom/contact/start/escape.hpp"
#include "lissom/contact/start/flaws.hpp"
#include "lissom/contact/start/layers.hpp"
#include "lissom/contact/start/pieces.hpp"
#include "lissom/contact/start/shifts.hpp"
#include "lissom/math/field_algebra.hpp"

namespace lissom {
namespace start {
namespace {

/// A move this many times longer than the overlap is deep changes the scene more than a trim does.
/// A press fit changes it less.
constexpr double most_detour = 10, most_detour_from_fit = 3;
/// A repair within so many of two pieces' gaps and skins only parts what touched.
constexpr double touch_repair = 2.5;

std::string shown(const Vec3& point) {
  const double noise = 1e-9 * largest_magnitude(point);
  const auto clean = [&](double x) { return std::abs(x) <= noise ? 0.0 : x; };
  return fmt::format("({:.6g}, {:.6g}, {:.6g})", clean(point.x), clean(point.y), clean(point.z));
}

/// A piece of a body, and a later one or a collider.
using Couple = std::pair<Index, Index>;

/// Two pieces that are too near, as placed or once others have moved.
struct Clash {
  Vec3 place;
  double gap = 0;          ///< what they must end with
  bool is_caused = false;  ///< by another repair
  bool is_wedged = false;  ///< no short translation parts them
  Index trimmed = -1;
  double trim_depth = 0;
  bool is_press_fit = false;
};

class Untangler {
 public:
  Untangler(Model& model, OnOverlap policy, const StartLimits& limits)
      : model_(model),
        policy_(policy),
        limits_(limits),
        pieces_(pieces_of(model, contact_range(model), piece_of_)),
        squeezes_(model.rest.size()) {
    for (const Piece& piece : pieces_)
      widest_gap_ = std::max(widest_gap_, piece.body != nullptr ? piece.gap : 0);
  }

  std::vector<Warning> run() {
    for (Piece& piece : pieces_) {
      if (piece.body != nullptr && model_.meets_itself(*piece.body) && !is_among(limits_.given, piece))
        repair_flaws(piece);
    }
    const std::size_t repaired = warnings_.size();
    for (const Couple& couple : near_couples()) {
      const double least = touching_ * range_of(couple);
      if (const Gap gap = gap_of(couple, least); gap.width < least)
        clashes_[couple] = {gap.place, range_of(couple)};
    }
    excuse_planted();
    if (clashes_.empty()) return warnings_;
    if (!is_exact()) check_policy(clashes_.begin()->first);
    translate();
    for (auto& [couple, clash] : clashes_) free_wedged(couple, clash);
    for (const auto& [couple, clash] : clashes_) {
      if (!is_touch(couple, clash)) check_policy(couple);
    }
    verify();
    std::erase_if(clashes_, [&](const auto& one) { return is_touch(one.first, one.second); });
    store_shifts();
    report(repaired);
    return warnings_;
  }

 private:
  /// A base that stands on the floor: neither can give way, and the weld bears the load.
  void excuse_planted() {
    for (const auto& [couple, clash] : clashes_) {
      const Body* body = pieces_[couple.first].body;
      if (body->is_planted && pieces_[couple.second].collider != nullptr)
        model_.bodies[body - model_.bodies.data()].meets_colliders = false;
    }
    std::erase_if(clashes_, [&](const auto& one) { return !can_meet(one.first.first, one.first.second); });
  }

  bool is_exact() const { return model_.contact.is_exact(); }
  double range_of(const Couple& couple) const {
    return std::min(pieces_[couple.first].gap, pieces_[couple.second].gap);
  }
  bool is_among(const std::vector<Index>& bodies, const Piece& piece) const {
    return piece.body != nullptr &&
           std::ranges::binary_search(bodies, Index(piece.body - model_.bodies.data()));
  }

  /// The longest repair of what only touched. Films are drawn without their thickness.
  double touch_depth(const Couple& couple) const {
    double depth = range_of(couple);
    for (const Index index : {couple.first, couple.second}) {
      const Piece& piece = pieces_[index];
      if (piece.collider == nullptr || piece.collider->shape == Collider::Shape::mesh) depth += piece.radius;
    }
    return touch_repair * depth;
  }
  bool is_touch(const Couple& couple, const Clash& clash) const {
    return is_exact() &&
           (clash.trimmed >= 0 ? clash.trim_depth : norm(offset_of(couple))) <= touch_depth(couple) &&
           gap_of(couple, clash.gap).width > 0;
  }

  void check_policy(const Couple& couple) const {
    check_policy(problem_of(couple), ", and it is never mended; leave a gap",
                 fmt::format("leave a gap of {:.3g} between them, or set it to resolve", range_of(couple)));
  }

  void warn(const Piece& part, std::string message) {
    warnings_.push_back({"initial_overlap", 0, part.body->name, std::move(message)});
  }

  /// Throws unless repairs are allowed. A start that was given has its own ending, which names no policy.
  void check_policy(std::string_view problem, std::string_view if_given, std::string_view remedy) const {
    if (policy_ == OnOverlap::refuse_given) throw InputError(fmt::format("{}{}", problem, if_given));
    if (policy_ == OnOverlap::refuse)
      throw InputError(fmt::format("{}, and contact.initial_overlap is error; {}", problem, remedy));
  }

  void repair_flaws(Piece& part) {
    if (part.is(Body::Kind::film)) {
      if (const Trim layers = part_layers(part, std::min(part.gap, part.radius / 2)); !layers.moves.empty())
        layers.apply(model_.rest, part);
    }
    const std::vector<Flaw> flaws = find_flaws(part);
    if (flaws.empty()) return;
    const Flaw& flaw = flaws.front();
    constexpr std::string_view or_else = "or set contact.self_collision to false";
    if (flaw.kind == Flaw::Kind::mismatch) {
      throw InputError(fmt::format(
          "the mesh of {} is not conforming at {}: neighbouring tets meet in faces that do not match, so "
          "self-contact would take them for surface; mesh it again in one piece, {}",
          part.label, shown(flaw.place), or_else));
    }
    const std::string problem =
        fmt::format("{} {} itself at {}", part.label,
                    flaw.kind == Flaw::Kind::crossing ? "intersects" : "touches", shown(flaw.place));
    const bool is_touch = is_exact() && std::ranges::all_of(flaws, [](const Flaw& one) {
                            return one.kind == Flaw::Kind::touching;
                          });
    if (!is_touch)
      check_policy(problem, fmt::format("; leave a gap, {}", or_else),
                   fmt::format("mend the mesh, set it to resolve, {}", or_else));
    const std::optional<Trim> trim = trim_flaws(model_, part, part.gap);
    if (!trim) throw InputError(fmt::format("{}, too deeply to trim; mend the mesh, {}", problem, or_else));
    trim->apply(model_.rest, part);
    if (is_touch) return;
    warn(part,
         fmt::format("{}; its rest surface is trimmed back there by up to {:.3g}", problem, trim->depth()));
  }

  bool can_meet(Index first, Index second) const {
    const Body* const body = pieces_[first].body;
    const auto index_of = [&](const Body* one) {
      return one != nullptr ? Index(one - model_.bodies.data()) : -1;
    };
    if (model_.are_excluded(index_of(body), index_of(pieces_[second].body))) return false;
    return first != second && !is_among(limits_.given, pieces_[first]) &&
           !is_among(limits_.given, pieces_[second]) &&
           (body != pieces_[second].body ||
            (body != nullptr ? model_.meets_itself(*body) : model_.contact.self_collision));
  }

  /// Those that may be within the range where they are now, ascending.
  std::vector<Couple> near_couples() const {
    std::vector<Bounds> boxes;
    for (const Piece& piece : pieces_) {
      const Vec3 skin = piece.radius * Vec3{1, 1, 1};
      if (piece.body != nullptr)
        boxes.push_back({piece.bounds.min - skin + piece.shift, piece.bounds.max + skin + piece.shift});
    }
    const BoxTree parts(boxes);
    std::vector<Couple> couples;
    for (Index second = 0; second < Index(pieces_.size()); ++second) {
      const Piece& other = pieces_[second];
      const Bounds box{other.bounds.min + other.shift, other.bounds.max + other.shift};
      parts.find(
          [&](const Bounds& near) {
            return other.surrounds() || distance(near, box) <= widest_gap_ + other.radius;
          },
          [&](Index first) {
            if (first < second && can_meet(first, second)) couples.emplace_back(first, second);
            return false;
          });
    }
    std::ranges::sort(couples);
    return couples;
  }

  Vec3 offset_of(const Couple& couple) const {
    return pieces_[couple.first].shift - pieces_[couple.second].shift;
  }

  Gap gap_of(const Couple& couple, double most) const {
    return gap_between(pieces_[couple.first], pieces_[couple.second], offset_of(couple), most);
  }

  /// The couple's clash if it lacks its gap now. A move must not narrow a gap that is within the range.
  Clash* open_clash(const Couple& couple) {
    if (const auto known = clashes_.find(couple); known != clashes_.end()) {
      Clash& clash = known->second;
      return !clash.is_wedged && gap_of(couple, clash.gap).width < clash.gap ? &clash : nullptr;
    }
    if (offset_of(couple) == Vec3{}) return nullptr;
    const double range = range_of(couple);
    const Gap now = gap_of(couple, range);
    if (now.width >= range) return nullptr;
    const double before = gap_between(pieces_[couple.first], pieces_[couple.second], {}, range).width;
    const double wanted = before < range ? 0.99 * before : range;
    return now.width < wanted ? &(clashes_[couple] = {now.place, wanted, true}) : nullptr;
  }

  /// Where a piece had best go if it lies exactly in a sheet: above a collider or an earlier body.
  Vec3 preferred_way(Index piece, Index other) const {
    if (pieces_[piece].has_inside && pieces_[other].has_inside) return {};
    const Vec3 up = model_.gravity == Vec3{} ? Vec3{0, 0, 1} : -model_.gravity;
    return pieces_[other].body == nullptr || other < piece ? up : -up;
  }

  struct Remedy {
    Index piece;
    Trim trim;
    bool is_press_fit;
  };

  /// The shallower of the two that would do.
  std::optional<Remedy> trim_for(const Couple& couple, double gap, const Field* places) const {
    std::optional<Remedy> best;
    for (const auto& [part, other] : {couple, Couple{couple.second, couple.first}}) {
      if (places != nullptr && is_among(limits_.unstrained, pieces_[part])) continue;
      std::optional<Trim> trim =
          find_trim(model_, pieces_[part], pieces_[other], gap, preferred_way(part, other), places);
      if (trim && (!best || trim->depth() < best->trim.depth()))
        best = {part, std::move(*trim), places != nullptr};
    }
    return best;
  }

  std::optional<Remedy> remedy_for(const Couple& couple, double gap) const {
    std::optional<Remedy> trim = trim_for(couple, gap, nullptr);
    if (!is_exact() || (trim && trim->trim.depth() <= touch_depth(couple))) return trim;
    Field places = model_.rest;
    add_scaled(1, squeezes_, places);
    std::optional<Remedy> fit = trim_for(couple, gap, &places);
    return fit ? fit : trim;
  }

  /// No escape is longer than this, short of one along a wall.
  double scene_size() const {
    Bounds all;
    double radius = 0;
    for (const Piece& piece : pieces_) {
      if (piece.is_wall()) continue;
      all.include(piece.bounds.min + piece.shift);
      all.include(piece.bounds.max + piece.shift);
      radius = std::max(radius, piece.radius);
    }
    return 2 * (norm(all.size()) + radius + widest_gap_);
  }

  /// What would part the couple, or nothing if it is wedged.
  std::optional<Demand> demand_of(const Couple& couple, double gap) const {
    const Piece &part = pieces_[couple.first], &other = pieces_[couple.second];
    Vec3 freedom;
    for (int axis = 0; axis < 3; ++axis) freedom[axis] = std::max(part.freedom[axis], other.freedom[axis]);
    const auto demand = [&](const Vec3& normal, double length) {
      return Demand{couple.first, couple.second, normal, dot(normal, offset_of(couple)) + length};
    };
    if (other.is_wall()) {
      const Gap now = gap_of(couple, gap);
      if (most_detour * norm(times(now.normal, freedom)) < 1) return {};
      return demand(now.normal, with_spare * gap - now.width);
    }
    if (freedom == Vec3{} || part.leader == other.leader) return {};
    const auto escape = [&](double limit) {
      return find_escape(std::array{&part}, std::array{&other}, freedom, gap, limit,
                         preferred_way(couple.first, couple.second));
    };
    std::optional<Vec3> move = escape(most_detour * gap);
    if (!move) {
      const auto remedy = remedy_for(couple, gap);
      move =
          escape(remedy ? (remedy->is_press_fit ? most_detour_from_fit : most_detour) * remedy->trim.depth()
                        : scene_size());
    }
    return move ? std::optional(demand(normalized(*move), norm(*move) + (with_spare - 1) * gap))
                : std::nullopt;
  }

  /// Each round turns the clashes that are left into demands, and meets all demands so far at once.
  void translate() {
    constexpr int most_rounds = 200;
    std::vector<Demand> demands;
    for (int round = 0; round < most_rounds; ++round) {
      bool is_clear = true;
      for (const Couple& couple : near_couples()) {
        Clash* clash = open_clash(couple);
        if (clash == nullptr) continue;
        is_clear = false;
        const std::optional<Demand> demand = demand_of(couple, clash->gap);
        if (demand) demands.push_back(*demand);
        clash->is_wedged = !demand;
      }
      if (is_clear) return;
      meet(demands);
    }
  }

  void meet(std::vector<Demand>& demands) {
    const auto clash_of = [&](const Demand& demand) -> Clash& {
      return clashes_.at({demand.first, demand.second});
    };
    std::vector<Index> conflicts;
    do {
      for (const Index conflict : conflicts) clash_of(demands[conflict]).is_wedged = true;
      std::erase_if(demands, [&](const Demand& demand) { return clash_of(demand).is_wedged; });
      conflicts = solve_shifts(demands, 1e-5 * least_gap_, pieces_);
    } while (!conflicts.empty());
  }

  /// Moves a piece, and those that are joined to it, clear of everything else, however far that is.
  bool take_out(Index index) {
    const Index leader = pieces_[index].leader;
    std::vector<const Piece*> moving, others;
    for (Index other = 0; other < Index(pieces_.size()); ++other) {
      if (pieces_[other].leader == leader) {
        moving.push_back(&pieces_[other]);
      } else if (can_meet(index, other)) {
        others.push_back(&pieces_[other]);
      }
    }
    const std::optional<Vec3> move =
        find_escape(moving, others, pieces_[index].freedom, pieces_[index].gap, scene_size(), {});
    for (Piece& piece : pieces_) {
      if (move && piece.leader == leader) piece.shift += *move;
    }
    return move.has_value();
  }

  void free_wedged(const Couple& couple, Clash& clash) {
    if (!clash.is_wedged || gap_of(couple, clash.gap).width >= clash.gap) return;
    if (const auto remedy = remedy_for(couple, clash.gap)) {
      remedy->trim.apply(remedy->is_press_fit ? squeezes_ : model_.rest, pieces_[remedy->piece]);
      clash.trimmed = remedy->piece;
      clash.trim_depth = remedy->trim.depth();
      clash.is_press_fit = remedy->is_press_fit;
    } else if (pieces_[couple.first].leader == pieces_[couple.second].leader) {
      refuse(
          couple,
          pieces_[couple.first].is_soft() || pieces_[couple.second].is_soft()
              ? "too deeply to trim, and a rigid joins them; attach the vertices that lie in the other, or "
                "place them apart"
              : "and they move together; list the two under contact.exclude, or place them apart");
    } else if (!(pieces_[couple.second].body != nullptr && take_out(couple.second)) &&
               !take_out(couple.first)) {
      refuse_tangle(couple);
    }
  }

  void verify() {
    for (const Couple& couple : near_couples()) {
      // A gap that was just above touching may have lost a hundredth.
      const double least = 0.9 * touching_ * range_of(couple);
      const Gap gap = gap_of(couple, least);
      if (gap.width >= least) continue;
      clashes_.try_emplace(couple, Clash{gap.place, range_of(couple), true});
      refuse_tangle(couple);
    }
    for (const auto& [couple, clash] : clashes_) {
      const bool must_check = clash.trimmed >= 0 && model_.meets_itself(*pieces_[clash.trimmed].body);
      if (must_check && !find_flaws(pieces_[clash.trimmed]).empty()) refuse_tangle(couple);
    }
  }

  void store_shifts() {
    if (std::ranges::all_of(pieces_, [](const Piece& piece) { return piece.shift == Vec3{}; }) &&
        largest_magnitude(squeezes_) == 0)
      return;
    model_.start = model_.rest;
    for (Index vertex = 0; vertex < model_.vertex_count(); ++vertex)
      model_.start[vertex] += pieces_[piece_of_[vertex]].shift + squeezes_[vertex];
  }

  std::string problem_of(const Couple& couple) const {
    const Clash& clash = clashes_.at(couple);
    return fmt::format("{} and {} {} at {}", pieces_[couple.first].label, pieces_[couple.second].label,
                       clash.is_caused ? "would meet, once other overlaps are undone," : "touch or overlap",
                       shown(clash.place));
  }

  [[noreturn]] void refuse(const Couple& couple, std::string_view reason) const {
    throw InputError(fmt::format("{}, {}", problem_of(couple), reason));
  }

  [[noreturn]] void refuse_tangle(const Couple& couple) const {
    const auto is_soft = [&](Index piece) { return pieces_[piece].is_soft(); };
    refuse(couple,
           fmt::format("{}, and fixtures or other objects leave no way to move them apart; place them "
                       "apart, and let a fixture's motion press them together",
                       is_soft(couple.first) || is_soft(couple.second) ? "too deeply to trim"
                                                                       : "neither is soft enough to trim"));
  }

  std::string repair_of(const Couple& couple, const Clash& clash) const {
    std::vector<std::string> repairs;
    for (const Index index : {couple.first, couple.second}) {
      const Piece& piece = pieces_[index];
      if (index == clash.trimmed && clash.is_press_fit) {
        repairs.push_back(
            fmt::format("{} starts as a press fit, squeezed by up to {:.3g}", piece.label, clash.trim_depth));
      } else if (index == clash.trimmed) {
        repairs.push_back(fmt::format("the rest surface of {} is trimmed back by up to {:.3g}", piece.label,
                                      clash.trim_depth));
      } else if (piece.shift != Vec3{} && clash.trimmed < 0) {
        repairs.push_back(fmt::format("{} is moved by {:.6g}, along {}", piece.label, norm(piece.shift),
                                      shown(normalized(piece.shift))));
      }
    }
    if (repairs.empty()) return "another repair parts them";
    const Piece& other = pieces_[couple.second];
    const bool was_within = other.collider != nullptr && other.has_inside && !other.surrounds() &&
                            std::ranges::all_of(pieces_[couple.first].points,
                                                [&](const Vec3& point) { return other.holds(point); });
    return fmt::format("{}{}", fmt::join(repairs, ", and "),
                       was_within ? "; 'outside: false' makes the collider a container" : "");
  }

  void report(std::size_t earlier) {
    constexpr std::size_t most_listed = 50;
    for (const auto& [couple, clash] : clashes_) {
      const Piece& part = pieces_[couple.first];
      if (warnings_.size() - earlier == most_listed) {
        const double longest = norm(std::ranges::max_element(pieces_, {}, [](const Piece& piece) {
                                      return norm(piece.shift);
                                    })->shift);
        return warn(part, fmt::format("{} more pairs touch or overlap and are parted likewise; no part is "
                                      "moved by more than {:.6g}",
                                      clashes_.size() - most_listed, longest));
      }
      warn(part, fmt::format("{}; {}", problem_of(couple), repair_of(couple, clash)));
    }
  }

  Model& model_;
  OnOverlap policy_;
  const StartLimits& limits_;
  // A start that is given may be as tight as one that a run has reached.
  double touching_ = policy_ == OnOverlap::refuse_given ? 1e-3 * touching_fraction : touching_fraction;
  double least_gap_ = contact_range(model_), widest_gap_ = 0;
  std::vector<Index> piece_of_;
  std::vector<Piece> pieces_;
  Field squeezes_;  // for each vertex, its move in press fits
  std::map<Couple, Clash> clashes_;
  std::vector<Warning> warnings_;
};

}  // namespace
}  // namespace start

std::vector<Warning> separate_start(Model& model, OnOverlap policy, const StartLimits& limits) {
  model.start.clear();
  return model.contact.enabled ? start::Untangler(model, policy, limits).run() : std::vector<Warning>{};
}

}  // namespace lissom
