#include "lissom/contact/exact/touch_finder.hpp"

#include <bit>

namespace lissom {
namespace {

constexpr double same_normal = 0.995;  // a cosine
constexpr double astray_gap = 0.3;     // of the surfaces' gap: cores that are nearer have left their material
constexpr double swung_normal = 0.9;   // a cosine
// A trust region grows by the first factor while its pair stays as it is, and ends at so many of its room.
constexpr double trust_growth = 3, widest_trust = 10;

// Keeps the pairs that have a past. A bit stands for each, so a few others pass with them.
class IdleScreen final : public PairScreen {
 public:
  IdleScreen(const Sighter& sighter, const TouchFinder::Sample& sample, std::span<const TouchRecord> records)
      : sighter_(sighter),
        sample_(sample),
        has_past_(std::bit_ceil(16 * (sample.loaded.size() + records.size()) + 1)) {
    for (const Touch& touch : sample.loaded) has_past_[bit_of(touch.pair)] = true;
    for (const TouchRecord& record : records) has_past_[bit_of(record.pair)] = true;
  }

  bool drops(const Pair& pair, const Separation& apart) const override {
    return !has_past_[bit_of(pair)] && sighter_.is_surely_idle(pair, apart, sample_.points, sample_.moves);
  }

 private:
  std::size_t bit_of(const Pair& pair) const {
    std::uint64_t hash = 0;
    for (const Index point : pair.points) hash = (hash + point) * 0x9e3779b97f4a7c15;
    return hash >> 32 & (has_past_.size() - 1);
  }

  const Sighter& sighter_;
  const TouchFinder::Sample& sample_;
  std::vector<bool> has_past_;
};

}  // namespace

// The faces round an edge or a vertex each find the same nearest point. At a solid's corner the fittest
// stands for them all.
void TouchFinder::drop_repeats(std::span<Sighting> sightings, const Field& points) const {
  const auto rank = [](const Sighting& one) {
    return one.touch.radius >= one.touch.law.range  ? 1
           : one.touch.shape == Touch::Shape::whole ? one.fitness
                                                    : 0;
  };
  const auto differ = [&](const Sighting& a, const Sighting& b) {
    return std::min(rank(a), rank(b)) < 1 && std::max(rank(a), rank(b)) > 0;
  };
  // Those of one vertex, with the way from each nearest point. A ball's centre has thousands of firm ones,
  // which stay whatever they repeat, so those are not compared with each other.
  std::vector<std::pair<Sighting*, Vec3>> kept;
  std::size_t loose = 0;  // so many come first, and include all that are not firm
  const auto is_firm = [&](const Sighting& one) { return one.may_repeat && rank(one) == 1; };
  for (Sighting& sighting : sightings) {
    const Touch& touch = sighting.touch;
    if (touch.pair.kind != Pair::Kind::vertex_face) return;
    if (!sighting.is_taken) continue;
    if (!kept.empty() && kept[0].first->touch.pair.points[0] != touch.pair.points[0]) kept.clear(), loose = 0;
    std::array<double, 4> weights = touch.apart.weights;
    for (int i = 1; i < 4; ++i) weights[i] = std::min(weights[i], 0.0);
    const Vec3 way =
        between(stencil_of(touch.pair, points), weights) / -(weights[1] + weights[2] + weights[3]);
    const double square = std::pow(1.5 * overhang * touch.law.range, 2);
    const auto end = is_firm(sighting) ? kept.begin() + std::ptrdiff_t(loose) : kept.end();
    const auto same = std::find_if(kept.begin(), end, [&](const auto& one) {
      const Touch& other = one.first->touch;
      return std::pow(one.second.x - way.x, 2) < square && squared_norm(one.second - way) < square &&
             dot(other.apart.normal, touch.apart.normal) >
                 (differ(*one.first, sighting) ? squared_corner : same_normal) &&
             surface_.object_of[other.pair.points[3]] == surface_.object_of[touch.pair.points[3]];
    });
    if (same == end) {
      kept.emplace_back(&sighting, way);
      if (!is_firm(sighting)) std::swap(kept[loose++], kept.back());
      continue;
    }
    Sighting* repeat = &sighting;
    if (differ(sighting, *same->first)) {
      if (rank(sighting) > rank(*same->first)) std::swap(repeat, same->first);
      repeat->is_taken = false;
      repeat->is_lost = true;
      continue;
    }
    if (repeat->may_repeat) std::swap(repeat, same->first);
    repeat->is_taken = repeat->may_repeat;
  }
}

void TouchFinder::complete(std::span<Sighting> sightings) const {
  std::vector<Sighting*> doubtful;
  for (Sighting& one : sightings) {
    if (!one.is_taken && one.gap < too_near * one.touch.law.range) doubtful.push_back(&one);
  }
  if (doubtful.empty()) return;
  std::vector<bool> is_explained(surface_.rest.size());
  const auto explain = [&](const Touch& touch) {
    for (const Index point : touch.pair.points) is_explained[point] = true;
  };
  for (const Sighting& one : sightings) {
    if (one.is_taken && one.touch.pair.count() > 1 && one.touch.apart.gap <= 0) explain(one.touch);
  }
  std::ranges::stable_sort(doubtful, {}, [](const Sighting* one) {
    return one->gap + (one->touch.pair.split() == 2 ? 0.01 * one->touch.law.range : 0);
  });
  for (Sighting* one : doubtful) {
    const std::span<const Index> points = one->touch.pair.points;
    const auto any = [&](std::span<const Index> side) {
      return std::ranges::any_of(side, [&](Index point) { return bool(is_explained[point]); });
    };
    if (any(points.first(one->touch.pair.split())) && any(points.subspan(one->touch.pair.split()))) continue;
    one->is_taken = true;
    one->is_lost = false;
    explain(one->touch);
  }
}

// The heir is the same vertex's nearest, or else the pair that shares most points.
void TouchFinder::pass_on(std::span<Sighting> sightings, std::span<const Touch> loaded) const {
  std::optional<Lists> at_point;
  auto next = sightings.begin();
  for (const Touch& lost : loaded) {
    while (next != sightings.end() && next->touch.pair < lost.pair) ++next;
    Sighting* const own = next != sightings.end() && next->touch.pair == lost.pair ? &*next : nullptr;
    if ((own != nullptr && !own->is_lost) || lost.pair.count() == 1 || lost.force == 0) continue;
    if (!at_point) {
      at_point = Lists::collect(Index(surface_.rest.size()), [&](const auto& add) {
        for (Index i = 0; i < Index(sightings.size()); ++i) {
          const Pair& pair = sightings[i].touch.pair;
          for (int k = 0; k < 4 && sightings[i].is_taken && pair.count() > 1; ++k) add(pair.points[k], i);
        }
      });
    }
    const auto sides_of = [&](const Pair& pair) {
      return std::minmax({surface_.object_of[pair.points[0]], surface_.object_of[pair.points[3]]});
    };
    Touch* heir = nullptr;
    std::pair<int, double> best;
    for (const Index point : lost.pair.points) {
      for (const Index index : (*at_point)[point]) {
        Touch& other = sightings[index].touch;
        if (sides_of(other.pair) != sides_of(lost.pair)) continue;
        int shared =
            other.pair.split() == 1 && lost.pair.split() == 1 && other.pair.points[0] == lost.pair.points[0]
                ? 4
                : 0;
        for (const Index one : other.pair.points) shared += int(std::ranges::count(lost.pair.points, one));
        if (const std::pair score(shared, -other.apart.gap); score > best) best = score, heir = &other;
      }
    }
    if (heir == nullptr) continue;
    heir->force += lost.force;
    heir->last_limit += lost.last_limit;
    // In a valley the pair would slide back and forth between two faces, unless it sees both.
    if (own == nullptr || own->touch.shape != Touch::Shape::whole ||
        !(heir->apart.gap < std::min(own->touch.apart.gap, heir->law.range)))
      continue;
    own->is_taken = own->is_in_valley = true;
    own->touch.force = own->touch.last_limit = 0;
  }
}

void TouchFinder::keep_records(std::span<const Sighting> sightings, const Field& moves) {
  std::vector<TouchRecord> records;
  trust_springs_.clear();
  auto last = records_.begin();
  for (const Sighting& one : sightings) {
    const Touch& touch = one.touch;
    while (last != records_.end() && last->pair < touch.pair) ++last;
    const bool is_pressed = one.is_taken && (touch.force > 0 || touch.apart.gap < touch.law.range);
    if (last == records_.end() || last->pair != touch.pair) {
      if (is_pressed) records.push_back({touch.pair, touch.apart.normal, touch.shape, true});
      continue;
    }
    TouchRecord& record = records.emplace_back(*last);
    const bool has_changed =
        record.is_pressed && (!one.is_taken || one.is_in_valley || touch.shape != record.shape ||
                              dot(touch.apart.normal, record.normal) < swung_normal);
    record.changes += int(has_changed);
    record.is_pressed = is_pressed;
    if (one.is_taken) record.normal = touch.apart.normal, record.shape = touch.shape;
    if (one.is_taken && touch.force > 0) record.force = touch.force;
    if (record.changes < wavering_changes) continue;
    const double move = norm(between(stencil_of(touch.pair, moves), touch.apart.weights));
    record.trust = has_changed ? std::max(std::min(record.trust, move), touch.law.range) / 2
                               : trust_growth * record.trust;
    if (record.trust < widest_trust * touch.room && record.force > 0)
      trust_springs_.push_back({{touch.pair, touch.apart}, record.force / record.trust});
  }
  records_ = std::move(records);
}

void TouchFinder::find_near(Detector& detector, const Field& cores, const Sample& sample,
                            std::vector<ActivePair>& near) const {
  const IdleScreen screen(sighter_, sample, records_);
  detector.find_active_pairs(cores, near, &screen);
}

std::vector<Touch> TouchFinder::find(std::span<const ActivePair> near, const Sample& sample) {
  const Field& points = sample.points;
  const std::span<const Touch> loaded = sample.loaded;
  std::vector<Sighting>& sightings = sightings_;
  sightings.resize(near.size());
  parallel_ranges(near.size(), 256, [&](std::size_t begin, std::size_t end) {
    if (begin == end) return;
    auto before = std::ranges::lower_bound(loaded, near[begin].pair, {}, &Touch::pair);
    auto record = std::ranges::lower_bound(records_, near[begin].pair, {}, &TouchRecord::pair);
    for (std::size_t i = begin; i < end; ++i) {
      while (record != records_.end() && record->pair < near[i].pair) ++record;
      while (before != loaded.end() && before->pair < near[i].pair) ++before;
      sightings[i] =
          sighter_.sight(near[i], points, sample.moves,
                         before != loaded.end() && before->pair == near[i].pair ? &*before : nullptr,
                         record != records_.end() && record->pair == near[i].pair ? &*record : nullptr);
    }
  });
  drop_repeats(sightings, points);
  complete(sightings);
  pass_on(sightings, loaded);
  keep_records(sightings, sample.moves);
  astray_.clear();
  for (std::size_t i = 0; i < near.size(); ++i) {
    if (near[i].separation.gap < astray_gap * sightings[i].gap)
      astray_.insert(astray_.end(), near[i].pair.points.begin(), near[i].pair.points.end());
  }
  tightest_.reset();
  std::vector<Touch> touches;
  for (const Sighting& one : sightings) {
    if (one.is_taken) touches.push_back(one.touch);
    if (tightest_ && one.gap * tightest_->law.range >= tightest_->apart.gap * one.touch.law.range) continue;
    tightest_ = one.touch;
    tightest_->apart.gap = one.gap;
  }
  return touches;
}

}  // namespace lissom
