#include <fmt/format.h>

#include "lissom/contact/overlap.hpp"
#include "lissom/contact/scales.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/scene/build.hpp"

namespace lissom::scene {
namespace {

constexpr double diff_vbd_range = 1e-3, diff_vbd_stick_speed = 1e-3;

double mean_vertex_area(const Model& model) {
  double area = 0;
  for (const Triangle& face : model.faces) area += norm(area_vector(model.rest, face));
  return area / double(vertices_of(model.faces, model.vertex_count()).size());
}

// A fixed amount of work may end anywhere, so all of its iterates must be apart, as the barrier's are.
ContactLaw law_of(const Node& contact, Form form, const Scene& scene) {
  const Method method = scene.solver.method;
  if (const Node* law = contact.find("law")) {
    if (law->text == "exact" && method == Method::learned)
      law->fail(
          "the learned method must keep all its iterates apart, which law exact does not; choose another "
          "law, or another method");
    return choice_of<ContactLaw>(*law);
  }
  const Node* guard = contact.find("guard");
  const bool asks_for_barrier = contact.find("d_hat") != nullptr || contact.find("kappa") != nullptr ||
                                !contact["use_barrier"].boolean() ||
                                (guard != nullptr && guard->text != "ccd");
  return asks_for_barrier || form == Form::diff_vbd || scene.defaults == Defaults::first_release ||
                 method == Method::vbd || method == Method::learned
             ? ContactLaw::barrier
             : ContactLaw::exact;
}

void read_law(const Node& contact, Form form, Scene& scene) {
  ContactOptions& options = scene.model.contact;
  options.simplifies = contact["simplify"].boolean();
  const Node* self_collision = contact.find("self_collision");
  options.self_collision = self_collision != nullptr ? self_collision->boolean() : form == Form::bodies;
  options.friction = contact["friction_mu"].number();
  options.law = law_of(contact, form, scene);
  const Node* guard = options.is_exact() ? nullptr : contact.find("guard");
  options.guard = guard != nullptr            ? choice_of<Guard>(*guard)
                  : options.has_penalty_law() ? Guard::planes
                                              : Guard::ccd;
  options.final_rounds = contact["final_rounds"].integer();
  if (options.has_penalty_law() && !scene.solver.is_static)
    options.damping = contact.number_at("damping").value_or(scene.solver.dt / 4) / scene.solver.dt;
  options.penalty = options.law == ContactLaw::barrier && !contact["use_barrier"].boolean();
  options.gap_fraction = contact["ccd_slack"].number();
  if (!options.is_exact()) {
    options.range = contact.number_at("d_hat");
    options.stiffness = contact.number_at("kappa");
  }
  std::optional<double> stick_speed = contact.number_at("eps_v");
  if (form == Form::diff_vbd && !options.is_exact()) {
    const double range = options.range.value_or(diff_vbd_range);
    options.range = range;
    stick_speed = stick_speed.value_or(diff_vbd_stick_speed);
    // diff-vbd's kappa is a force per length for each contact; ours is a pressure.
    if (options.stiffness) *options.stiffness *= range / mean_vertex_area(scene.model);
  }
  if (stick_speed) options.slip = *stick_speed * scene.solver.dt;
}

/// A gap is a difference of coordinates, so it must stand well above their rounding.
void check_resolution(const Node& contact, Form form, Scene& scene) {
  constexpr double roundings = 100, most_widening = 5;
  Model& model = scene.model;
  const bool is_single = scene.solver.precision == Precision::float32;
  const Bounds bounds = bounds_of(model.rest);
  const double reach = std::max(largest_magnitude(bounds.min), largest_magnitude(bounds.max));
  const double epsilon =
      is_single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  const double least = roundings * epsilon * (form == Form::diff_vbd ? std::max(1.0, reach) : reach);
  const double range = contact_range(model);
  if (range >= least) return;
  const char* precision = is_single ? "float32" : "float64";
  if (model.contact.is_exact()) {
    // Its solve is in double precision, and frames need only keep a gap.
    const double widest = is_single ? least / 10 : least;
    for (double& gap : model.contact.gaps) gap = std::max(gap, widest);
    if (range < widest)
      scene.notes.push_back(
          fmt::format("surfaces that touch stay up to {:.3g} apart in place of {:.3g}, which {} cannot "
                      "resolve at coordinates up to {:g}",
                      widest, range, precision, reach));
    return;
  }
  if (!model.contact.range && least <= most_widening * range) {
    model.contact.range = least;
    scene.notes.push_back(
        fmt::format("contact.d_hat is {:.3g} in place of the default {:.3g}, which {} cannot resolve", least,
                    range, precision));
    return;
  }
  const Node* given = contact.find("d_hat");
  (given != nullptr ? given->origin : contact.origin)
      .fail(
          "contact.d_hat: {}{:g} is finer than {} resolves at coordinates up to {:g}; {}raise it to {:.3g} "
          "or more, or bring the bodies nearer to the origin",
          given != nullptr ? "" : "the default of ", range, precision, reach,
          is_single ? "use float64 (--precision float64), " : "", 1.005 * least);
}

std::pair<Index, Index> excluded_pair(const Node& pair, const Site& site) {
  const Index first = body_named(pair.children[0], site.bodies),
              second = body_named(pair.children[1], site.bodies);
  if (first == second)
    pair.fail("it names one body twice; contact.self_collision says whether bodies meet themselves");
  return std::minmax(first, second);
}

void separate(const Node& policy, const Site& site) {
  const OnOverlap choice = policy.text == "error" ? OnOverlap::refuse : OnOverlap::resolve;
  StartLimits limits;
  for (Index body = 0; body < Index(site.bodies.size()); ++body) {
    if (site.bodies[body].node->find("positions") != nullptr) limits.given.push_back(body);
    if (site.bodies[body].node->find("carrier") != nullptr) limits.unstrained.push_back(body);
  }
  std::ranges::move(blaming(policy.origin, [&] { return separate_start(site.scene.model, choice, limits); }),
                    std::back_inserter(site.scene.warnings));
  for (const Body& body : site.scene.model.bodies) {
    if (!body.meets_colliders) {
      site.scene.notes.push_back(
          fmt::format("'{}' is welded in place and touches a collider there, so it meets none", body.name));
    }
  }
}

}  // namespace

void build_contact(const Site& site) {
  const Node& contact = site.root["contact"];
  ContactOptions& options = site.scene.model.contact;
  options.enabled = contact["enabled"].boolean() && (site.form == Form::bodies || !contact.is_default);
  if (options.enabled) {
    read_law(contact, site.form, site.scene);
    options.gaps = contact_gaps(site.scene.model);
    if (options.is_exact()) check_resolution(contact, site.form, site.scene);
    for (const Node& pair : contact["exclude"].children) options.excluded.insert(excluded_pair(pair, site));
  }
  build_colliders(site);
}

void separate_bodies(const Site& site) {
  const Node& contact = site.root["contact"];
  const ContactOptions& options = site.scene.model.contact;
  if (!options.enabled) return;
  if (options.colliders.empty() && !options.self_collision && site.bodies.size() == 1) return;
  if (!options.is_exact()) check_resolution(contact, site.form, site.scene);
  separate(contact["initial_overlap"], site);
}

}  // namespace lissom::scene
