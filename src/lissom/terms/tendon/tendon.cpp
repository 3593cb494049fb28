// The entries of `tendons`. Those with a tension and those with a pull are two kinds, of one formula each.
#include "lissom/io/scene/check_document.hpp"
#include "lissom/io/scene/key_makers.hpp"
#include "lissom/terms/tendon/path.hpp"
#include "lissom/terms/tendon/tendon_term.hpp"

namespace lissom {
namespace {

using namespace scene;
using Nature = TermKind::Formula::Nature;

TermKind tendon_kind(TermKind::Formula formula, decltype(TermKind::loads) loads,
                     decltype(TermKind::make) make) {
  return {
      .list = "tendons",
      .title = "Tendon",
      .nodes = tendon::segment_nodes,
      .formulas = {formula},
      .outputs = {{"tension", "Tension", "force", OverSubsteps::mean}, {"tendon_length", "Length", "length"}},
      .loads = loads,
      .make = make};
}

const TermKind& tensed_kind() {
  static const TermKind kind = tendon_kind(
      {"tension", "a tendon cannot push", Nature::load},
      [](const Batch&, std::span<const double> tension) { return TermKind::Loads{std::abs(tension[0])}; },
      make_tensed_tendon);
  return kind;
}

// Like a fixture, a pull exerts what the bodies resist it with.
const TermKind& reeled_kind() {
  static const TermKind kind = tendon_kind(
      {.key = "pull", .nature = Nature::motion},
      [](const Batch&, std::span<const double>) { return TermKind::Loads(); }, make_reeled_tendon);
  return kind;
}

Key tendon_keys() {
  using namespace keys;
  Key point = map(
      "", "An end of the tendon, or a guide through which it slides.",
      {entry_name(), text("body", "What it moves with. Without one it is fixed in the world."),
       vector("at", "Its place, with the bodies as placed.").required(),
       integer("guides", {0, 1000}, "Further guides in this body, evenly on the way from the point before.")
           .or_else("0")});
  Key entry = map("", "A cable without mass or friction, which can only pull.",
                  {read_out_name().required(),
                   list("points", "From one end to the other.", std::move(point), {.low = 2}).required(),
                   expression("tension", "The force with which it pulls at time t."),
                   expression("pull", "The length that has been reeled in by time t."),
                   number("stiffness", positive, "Under a pull, its tension per length of stretch.")})
                  .one_of({{"tension"}, {"pull", "stiffness"}});
  return list("tendons", "Cables through points of bodies.", std::move(entry)).or_else("[]");
}

void lay_out(std::span<const Guide> guides, Index filler, Batch& batch) {
  double length = 0;
  for (std::size_t i = 1; i < guides.size(); ++i) {
    length += norm(guides[i].place - guides[i - 1].place);
    const std::vector<Index>& either =
        guides[i].vertices.empty() ? guides[i - 1].vertices : guides[i].vertices;
    for (const Guide& end : guides.subspan(i - 1, 2)) {
      std::ranges::copy(end.vertices, std::back_inserter(batch.vertices));
      batch.vertices.insert(batch.vertices.end(), Guide::most_vertices - end.vertices.size(),
                            either.empty() ? filler : either[0]);
    }
  }
  batch.settings = {length};
  for (const Guide& guide : guides) {
    batch.settings.push_back(double(guide.vertices.size()));
    std::ranges::copy(guide.weights, std::back_inserter(batch.constants));
    batch.constants.insert(batch.constants.end(), Guide::most_vertices - guide.weights.size(), 0.0);
    const Vec3 fixed = guide.vertices.empty() ? guide.place : Vec3();
    batch.constants.insert(batch.constants.end(), {fixed.x, fixed.y, fixed.z});
  }
}

void build_tendons(const Site& site) {
  for (const Node& entry : site.root["tendons"].children) {
    const std::vector<Guide> guides = guides_of(entry, site);
    const auto moving = std::ranges::find_if(guides, [](const Guide& one) { return !one.vertices.empty(); });
    if (moving == guides.end())
      entry["points"].fail("all are fixed in the world, so it pulls on nothing; give one a 'body'");
    const bool is_reeled = entry.find("pull") != nullptr;
    const TermKind& kind = is_reeled ? reeled_kind() : tensed_kind();
    const std::string key(kind.formulas[0].key);
    Batch batch{.kind = &kind,
                .name = entry["name"].text,
                .origin = entry.origin.text(),
                .formulas = {expression_of(entry[key])},
                .constants = {entry.number_at("stiffness").value_or(0)},
                .history = is_reeled ? std::size_t(tendon::history_size) : 0};
    lay_out(guides, moving->vertices[0], batch);
    batch.facts = {{"name", batch.name},
                   {"points", Index(guides.size())},
                   {"from", guides.front().place},
                   {"to", guides.back().place},
                   {"length", batch.settings[tendon::rest_length]},
                   {key, batch.formulas[0].text()}};
    if (is_reeled) batch.facts.emplace_back("stiffness", batch.constants[tendon::stiffness]);
    std::vector<std::string> bodies;
    for (const Node& point : entry["points"].children)
      bodies.push_back(point.find("body") != nullptr ? point["body"].text : "the world");
    bodies.erase(std::unique(bodies.begin(), bodies.end()), bodies.end());
    batch.facts.emplace_back("through", listed(bodies));
    site.names.claim(batch.name, "a tendon", entry);
    site.scene.model.add(std::move(batch));
  }
}

}  // namespace

scene::Feature tendon_feature() { return {&tensed_kind(), tendon_keys, build_tendons}; }

// The other feature builds its entries too, so that they keep their order.
scene::Feature reeled_tendon_feature() {
  return {&reeled_kind(), nullptr, [](const Site&) {}};
}

}  // namespace lissom
