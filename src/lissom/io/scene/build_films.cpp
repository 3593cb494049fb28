#include <fmt/format.h>

#include "lissom/energy/law_keys.hpp"
#include "lissom/io/scene/build.hpp"

namespace lissom::scene {
namespace {

constexpr double polyethylene_yield_strain = 0.037;

// Its small-strain moduli would stand in for such a law without a word.
void refuse_law_keys(const Node& node) {
  for (const Node& entry : node.children) {
    const bool is_model = entry.key == "model";
    if (is_model ? keys_of(law_named(entry.text)).empty() : !is_law_key(entry.key)) continue;
    entry.fail(
        "'{}' is for solids, since a film has a law of its own; give young and poisson, or make the body a "
        "solid",
        is_model ? entry.text : entry.key);
  }
}

/// `mu` and `lam` are those of the bulk material, as for a solid.
void read_elasticity(const Node& node, FilmMaterial& film) {
  if (node.find("young") != nullptr) {
    film.young = node["young"].number();
    film.poisson = node["poisson"].number();
    return;
  }
  const Material bulk = solid_material(node);
  film.young = bulk.young();
  film.poisson = bulk.poisson();
}

double default_cap(const Node& limiter, const FilmMaterial& film, Notes& notes) {
  const double cap = film.yield_stress ? *film.yield_stress / film.young : polyethylene_yield_strain;
  notes.push_back(
      fmt::format("{}.cap is {:.4g} by default: {}", limiter.label(), cap,
                  film.yield_stress ? "yield_stress over young" : "the strain at which polyethylene yields"));
  return cap;
}

Limiter limiter_of(const Node& node, const FilmMaterial& film, Notes& notes) {
  const Node* cap = node.find("cap");
  Limiter limiter{.kind = choice_of<Limiter::Kind>(node["kind"]),
                  .cap = cap != nullptr ? cap->number() : default_cap(node, film, notes),
                  .compress_cap = node.number_at("compress_cap"),
                  .softness = node["softness"].number()};
  if (limiter.kind == Limiter::Kind::projection) {
    notes.emplace_back(
        "a projection limiter moves vertices after each solve, so its tension reaches no body and no "
        "collider, only fixtures, and neither the tension field nor yield_stress sees it; where that "
        "matters, "
        "use limiter: stress, or none");
  }
  return limiter;
}

FilmMaterial film_of(const Node& body, Notes& notes) {
  const Node& node = body["material"];
  FilmMaterial film{.density = node["density"].number(),
                    .thickness = node["thickness"].number(),
                    .damping = node["damping"].number(),
                    .wrinkling = choice_of<Wrinkling>(node["wrinkling"]),
                    .bending = node.number_at("bending"),
                    .yield_stress = node.number_at("yield_stress")};
  refuse_law_keys(node);
  read_elasticity(node, film);
  if (!std::isnormal(film.stretch_stiffness() * film.stretch_stiffness()) ||
      !std::isfinite(film.rigidity())) {
    node.fail("young = {:g} and thickness = {:g} are out of range: the stiffness does not fit a number",
              film.young, film.thickness);
  }
  if (const Node* limiter = body.find("limiter")) film.limiter = limiter_of(*limiter, film, notes);
  return film;
}

}  // namespace

Body& build_film(const PlacedBody& placed, Scene& scene) {
  return scene.model.add_film(placed.name, placed.mesh, film_of(*placed.node, scene.notes));
}

}  // namespace lissom::scene
