// The entries of `bonds`.
#include <fmt/format.h>

#include <set>

#include "lissom/contact/scales.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/scene/feature.hpp"
#include "lissom/io/scene/hints.hpp"
#include "lissom/io/scene/key_makers.hpp"
#include "lissom/terms/bond/cohesive_zone.hpp"
#include "lissom/terms/bond/glue.hpp"
#include "lissom/terms/bond/seam.hpp"

namespace lissom {
namespace {

using namespace scene;

Key bond_keys() {
  using namespace keys;
  Key bond =
      map("", "Glue between a surface and a substrate, or a tear seam in a film.",
          {read_out_name(),
           text("selector", "The faces to glue, or the line of vertices along which a seam runs.").required(),
           text("to", "The substrate: a collider or a body, which may be the same one."),
           boolean("seam", "Whether it is a tear seam, which has no substrate."),
           number("toughness", not_negative, "The work that breaks a unit of area; 0 makes a seam a slit.")
               .required(),
           number("strength", positive, "The largest force on a unit of area; required but for a slit.")});
  return list("bonds", "Bonds that can break.", std::move(bond)).or_else("[]");
}

bool is_seam(const Node& entry) {
  const Node *seam = entry.find("seam"), *to = entry.find("to");
  const bool is = seam != nullptr && seam->boolean();
  if (is && to != nullptr) to->fail("a seam joins its film to itself; remove 'to', or 'seam'");
  if (!is && to == nullptr)
    entry.fail("a bond needs 'to', a collider or a body; or 'seam: true' for a tear seam");
  return is;
}

// A seam without toughness is only a cut.
bool is_slit(const Node& entry, Notes& notes) {
  const Node* strength = entry.find("strength");
  if (entry["toughness"].number() > 0) {
    if (strength == nullptr) entry.fail("a bond needs 'strength', the largest force on a unit of area");
    return false;
  }
  if (!is_seam(entry))
    entry["toughness"].fail("glue of toughness 0 holds nothing; raise it, or remove the bond");
  if (strength != nullptr)
    notes.push_back(strength->origin.text() + ": the strength of a slit has no effect");
  return true;
}

// The sides whose ends are both picked. Where the line turns a corner, the edge across it is none of them.
std::vector<SidePair> sides_to_cut(const Node& name, const PlacedBody& film, std::span<const Index> picked) {
  const std::vector<Triangle>& faces = film.mesh.triangles;
  const std::vector<Index> opposite = opposite_sides(faces);
  const auto is_picked = [&](Index vertex) {
    return std::ranges::binary_search(picked, film.first_vertex + vertex);
  };
  const auto is_inside = [&](Index side) { return std::ranges::all_of(faces[side / 3], is_picked); };
  const auto length = [&](Index side) {
    const auto [from, to] = side_of(faces, side);
    return norm(film.mesh.vertices[to] - film.mesh.vertices[from]);
  };
  const auto is_short_cut = [&](Index side) {
    const Index first = side - side % 3;
    return is_inside(side) && side == std::ranges::max(std::array{first, first + 1, first + 2}, {}, length);
  };
  std::vector<SidePair> cuts;
  for (Index side = 0; side < Index(opposite.size()); ++side) {
    const Index other = opposite[side];
    if (other == open_side || other > side || !std::ranges::all_of(side_of(faces, side), is_picked)) continue;
    const std::string place = shown(film.mesh.vertices[side_of(faces, side)[0]]);
    if (other == crowded_side)
      name.fail(fmt::format("more than two faces meet at the edge from {}; lead the seam beside it", place));
    if (is_inside(side) && is_inside(other))
      name.fail(fmt::format("{} picks an area at {}, and a seam is a line; narrow it to one row of vertices",
                            name.shown(), place));
    if (!is_short_cut(side) && !is_short_cut(other)) cuts.push_back({other, side});
  }
  return cuts;
}

void refuse_as_no_line(const Node& name) {
  name.fail(name.shown() +
            " picks no line of inner edges that could open; pick three or more vertices in a row");
}

// The film that a seam lies in.
Index film_of(const Node& entry, const Selector& selector, std::span<const PlacedBody> bodies) {
  const Node& name = entry["selector"];
  const auto body_at = [&](Index vertex) {
    return Index(std::ranges::upper_bound(bodies, vertex, {}, &PlacedBody::first_vertex) - bodies.begin()) -
           1;
  };
  const Index body = body_at(selector.vertices().front()), last = body_at(selector.vertices().back());
  if (body != last) {
    name.fail(fmt::format(
        "{} picks from both '{}' and '{}', and a seam lies in one film; give the selector a 'body'",
        name.shown(), bodies[body].name, bodies[last].name));
  }
  if (bodies[body].kind != Body::Kind::film)
    name.fail(
        fmt::format("{} picks from '{}', and only a film can have a seam", name.shown(), bodies[body].name));
  return body;
}

Substrate substrate_named(const Node& name, const Model& model) {
  std::vector<std::string> known;
  std::ranges::transform(model.bodies, std::back_inserter(known), &Body::name);
  std::ranges::transform(model.contact.colliders, std::back_inserter(known), &Collider::name);
  const auto index = Index(std::ranges::find(known, name.text) - known.begin()),
             bodies = Index(model.bodies.size());
  if (index == Index(known.size())) name.fail(no_such("body or enabled collider", name.text, known));
  if (std::ranges::count(known, name.text) > 1)
    name.fail(name.shown() + " is both a body and a collider; rename one");
  return index < bodies ? Substrate{.body = index} : Substrate{.collider = index - bodies};
}

// A selector without a body takes in the substrate too, which is then not meant.
std::vector<Index> vertices_to_glue(const Selector& selector, const Substrate& substrate,
                                    const Model& model) {
  std::vector<Index> others = selector.vertices();
  std::erase_if(others, [&](Index vertex) { return model.body_index_of(vertex) == substrate.body; });
  return others.empty() ? selector.vertices() : others;
}

void add_glue(const Node& entry, const Selector& selector, Bond& bond, Scene& scene) {
  const Model& model = scene.model;
  const Node &name = entry["selector"], &to = entry["to"];
  const Substrate substrate = substrate_named(to, model);
  const std::vector<Index> vertices = vertices_to_glue(selector, substrate, model);
  const double range = model.contact.enabled ? contact_range(model) : 0;
  Gluing gluing = glue(model, vertices, substrate, range);
  if (gluing.edge == 0) {
    name.fail(fmt::format("{} holds no whole face of a surface, so there is no area to bond; enlarge it",
                          name.shown()));
  }
  Bounds bounds;
  for (const Index vertex : vertices) bounds.include(model.rest[vertex]);
  if (gluing.nearest < forever &&
      gluing.nearest > std::max(gluing.edge, 0.05 * norm(bounds.size())) + range) {
    to.fail(fmt::format(
        "{} is {:.3g} from the nearest vertex of {}, whose edges are {:.3g} long; move them together",
        to.shown(), gluing.nearest, name.shown(), gluing.edge));
  }
  if (gluing.points.empty())
    to.fail(fmt::format("no face of {} lies flat against {}; pick faces that do", name.shown(), to.shown()));
  const auto note = [&](Index count, const std::string& reason) {
    if (count == 0) return;
    scene.notes.push_back(fmt::format("{}: bond '{}' leaves out {} of the vertices of {}, which {}",
                                      bond.origin, bond.name, count, name.shown(), reason));
  };
  note(gluing.bare, "are in no face that it holds whole");
  note(gluing.far, fmt::format("are far from {} or face away from it", to.shown()));
  bond.points = std::move(gluing.points);
  if (substrate.collider >= 0) bond.collider = substrate.collider;
}

void add_seam(const Node& entry, const Site& site, Bond& bond) {
  const Model& model = site.scene.model;
  bond.is_seam = true;
  for (std::size_t i = 0; i < site.bodies.size(); ++i) {
    if (site.bodies[i].cuts.contains(&entry))
      close_seam(model, model.bodies[i], site.bodies[i].cuts.at(&entry), bond);
  }
  if (bond.points.empty()) refuse_as_no_line(entry["selector"]);
}

// A projection's tension is no force, so a bond cannot feel it.
void check_limiters(const Node& entry, const Bond& bond, Scene& scene) {
  for (const BondPoint& point : bond.points) {
    for (const Index vertex : std::span(point.vertices).first(point.count)) {
      const Body& body = scene.model.body_of(vertex);
      if (!body.film.limiter || body.film.limiter->kind != Limiter::Kind::projection) continue;
      const std::string reason = fmt::format(
          "the tension of the projection limiter of '{}' does not reach bond '{}'", body.name, bond.name);
      if (bond.is_seam) entry.fail(reason + ", so the seam cannot tear; use limiter: stress, or none");
      scene.notes.push_back(fmt::format(
          "{}: {}, which holds as a pin; to peel it, use limiter: stress, or none", bond.origin, reason));
      return;
    }
  }
}

// Two places that are embedded in one rigid never part, and the rigid bears their load in the bond's place.
void check_embedded(const Node& entry, const Bond& bond, Scene& scene) {
  for (const Rigid& rigid : scene.model.rigids) {
    const auto moves_with_it = [&](Index vertex) {
      return IndexRange{rigid.first_control, rigid.center()}.contains(vertex) ||
             std::ranges::binary_search(rigid.embedded, vertex);
    };
    const auto shut = std::ranges::count_if(bond.points, [&](const BondPoint& point) {
      return !bond.collider &&
             std::ranges::all_of(std::span(point.vertices).first(point.count), moves_with_it);
    });
    if (shut == 0) continue;
    const std::string reason =
        fmt::format("both sides of bond '{}' move as one with '{}'", bond.name, rigid.name);
    if (shut == std::ssize(bond.points))
      entry.fail(reason +
                 ", so it can neither bear a load nor break; keep the two selectors apart, or remove it");
    scene.notes.push_back(fmt::format("{}: at {} of its {} vertices, {}, so it cannot break there",
                                      bond.origin, shut, bond.points.size(), reason));
  }
}

// Selectors that are made afterwards pick both copies of a vertex.
void cut_seams(const Node& root, std::span<PlacedBody> bodies, const std::filesystem::path& folder,
               Notes& notes) {
  if (std::ranges::count_if(root["bonds"].children, is_seam) == 0) return;
  const std::vector<Selector> selectors = make_selectors(root, bodies, folder, notes);
  std::vector<std::set<SidePair>> cuts(bodies.size());
  for (const Node& entry : root["bonds"].children) {
    if (!is_seam(entry)) continue;
    const Selector& selector = selector_named(entry["selector"], selectors);
    const Index film = film_of(entry, selector, bodies);
    bodies[film].cuts[&entry] = sides_to_cut(entry["selector"], bodies[film], selector.vertices());
    if (bodies[film].cuts[&entry].empty()) refuse_as_no_line(entry["selector"]);
    for (const SidePair& cut : bodies[film].cuts[&entry]) {
      if (!cuts[film].insert(cut).second)
        entry["selector"].fail(entry["selector"].shown() +
                               " runs along an earlier seam; shorten one of them");
    }
  }
  Index added = 0;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    Mesh& mesh = bodies[i].mesh;
    bodies[i].first_vertex += added;
    const std::size_t uncut = mesh.vertices.size();
    if (!cuts[i].empty()) cut_along(std::vector(cuts[i].begin(), cuts[i].end()), mesh);
    bodies[i].copies = Index(mesh.vertices.size() - uncut);
    added += bodies[i].copies;
  }
}

std::vector<Batch::Fact> facts_of(const Bond& bond, const Model& model) {
  return {{"name", bond.name},
          {"kind", bond.is_seam ? "seam" : "glue"},
          {bond.is_seam ? "body" : "to", bond.collider ? model.contact.colliders[*bond.collider].name
                                                       : model.body_of(bond.points[0].vertices[1]).name},
          {"vertices", Index(bond.points.size())},
          {"area", bond.area()},
          {"toughness", bond.toughness},
          {"strength", bond.strength},
          {"breaking_opening", bond.breaking_opening()}};
}

void build_bonds(const Site& site) {
  Scene& scene = site.scene;
  Model& model = scene.model;
  std::vector<Bond> bonds;
  for (const Node& entry : site.root["bonds"].children) {
    if (is_slit(entry, scene.notes)) continue;
    const Selector& selector = selector_named(entry["selector"], site.selectors);
    const Node* name = entry.find("name");
    Bond bond{.name = name != nullptr ? name->text : selector.name(),
              .origin = entry.origin.text(),
              .toughness = entry["toughness"].number(),
              .strength = entry["strength"].number()};
    if (!std::isnormal(bond.strength / bond.breaking_opening()) ||
        !std::isnormal(std::pow(bond.breaking_opening(), 2))) {
      entry.fail(fmt::format(
          "a toughness of {:g} and a strength of {:g} break at an opening of {:g}; check their units",
          bond.toughness, bond.strength, bond.breaking_opening()));
    }
    site.names.claim(bond.name, "a bond", entry,
                     {{Sensor::Source::Kind::batch, Index(model.batches.size())}});
    if (is_seam(entry)) {
      add_seam(entry, site, bond);
    } else {
      add_glue(entry, selector, bond, scene);
    }
    check_limiters(entry, bond, scene);
    check_embedded(entry, bond, scene);
    model.add(batch_of(bond, model));
    model.batches.back().facts = facts_of(bond, model);
    bonds.push_back(std::move(bond));
  }
  std::ranges::move(coarse_bond_warnings(model, bonds), std::back_inserter(scene.warnings));
}

}  // namespace

scene::Feature bond_feature() { return {&bond_kind(), bond_keys, build_bonds, cut_seams}; }

}  // namespace lissom
