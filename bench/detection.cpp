// Times the detector. detection.py runs it, and explains the figures.
//
// Usage: bench_detection MESH_FOLDER FRAME_FOLDER

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "lissom/base/stopwatch.hpp"
#include "lissom/contact/ccd_filter.hpp"
#include "lissom/contact/scales.hpp"
#include "lissom/geometry/box.hpp"
#include "lissom/io/mesh/read_mesh.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

using Json = nlohmann::json;
using Folder = std::filesystem::path;

constexpr double kept = 0.1;

template <class Work>
double milliseconds(const Work& work) {
  return 1e3 * seconds_of(work);
}

struct Scene {
  explicit Scene(Model placed) : model(std::move(placed)) {}

  Model model;
  ContactSurface surface{model, Topology(model)};
  double range = contact_range(model);
};

// Centred, with a diagonal of 1.
Mesh unit_solid(const Folder& path) {
  Notes notes;
  Mesh mesh = read_solid(path, notes);
  const Bounds bounds = bounds_of(mesh.vertices);
  for (Vec3& vertex : mesh.vertices)
    vertex = (vertex - 0.5 * (bounds.min + bounds.max)) / norm(bounds.size());
  return mesh;
}

void add(Model& model, const Mesh& mesh) {
  model.add_solid("body", mesh, std::array{Material::from_young(1e6, 0.4, 1000)});
}

// The calls of one step of a solver, whose iterates close in on `end` from `guess`. Returns the time that
// they take, and leaves the last iterate in `points`.
double replay_step(const Scene& scene, Detector& detector, Field& points, const Field& guess,
                   const Field& end, int iterations, std::vector<ActivePair>& active_pairs) {
  std::vector<Impact> impacts;
  std::vector<double> shares;
  Field next = guess;
  double total = 0;
  for (int iteration = 0; iteration <= iterations; ++iteration) {
    const FilterScope scope = iteration == 0 ? FilterScope::objects : FilterScope::points;
    total += milliseconds([&] {
      filter_move(scene.surface, detector, scope, kept, points, next, impacts, shares);
      detector.find_active_pairs(next, active_pairs);
    });
    points = next;
    for (std::size_t i = 0; i < next.size(); ++i) next[i] += 0.7 * (end[i] - next[i]);
  }
  return total;
}

Model alone(const Mesh& mesh) {
  Model model;
  add(model, mesh);
  return model;
}

// Bodies over four places in turn, above a square floor of `cells` x `cells` x 2 triangles.
Model column(std::span<const Mesh> meshes, int count, Index cells) {
  Model model;
  for (int i = 0; i < count; ++i) {
    Mesh mesh = meshes[i % meshes.size()];
    const Mat3 turn = rotation(normalized({1, 0.3 * i, 2}), i);
    const std::div_t place = std::div(i, 2);
    const Vec3 shift{0.5 * place.rem - 0.25, 0.5 * (place.quot % 2) - 0.25, 0.55 + i};
    for (Vec3& vertex : mesh.vertices) vertex = turn * vertex + shift;
    add(model, mesh);
  }
  Collider& floor = model.contact.colliders.emplace_back(Collider{.shape = Collider::Shape::mesh});
  for (Index i = 0; i <= cells; ++i) {
    for (Index j = 0; j <= cells; ++j) {
      const auto corner = Index(floor.mesh.vertices.size());
      floor.mesh.vertices.push_back({2.0 * i / cells - 1, 2.0 * j / cells - 1, 0});
      if (i == cells || j == cells) continue;
      floor.mesh.triangles.push_back({corner, corner + cells + 1, corner + 1});
      floor.mesh.triangles.push_back({corner + 1, corner + cells + 1, corner + cells + 2});
    }
  }
  return model;
}

// Lowers each body in turn until it touches, then presses it on, so that it touches over an area.
Field piled(const Scene& scene) {
  Detector detector(scene.surface, scene.range);
  std::vector<Impact> impacts;
  std::vector<double> shares;
  Field points = scene.surface.rest;
  for (Index body = 0; body < Index(scene.model.bodies.size()); ++body) {
    const auto lower = [&](double distance, FilterScope scope) {
      Field next = points;
      for (std::size_t i = 0; i < next.size(); ++i)
        next[i].z -= scene.surface.object_of[i] == body ? distance : 0;
      filter_move(scene.surface, detector, scope, 0.5, points, next, impacts, shares);
      points = next;
      return !impacts.empty();
    };
    for (double distance = 0.25; distance > scene.range;)
      distance *= lower(distance, FilterScope::objects) ? 0.5 : 1;
    for (int press = 0; press < 3; ++press) lower(2 * scene.range, FilterScope::points);
  }
  return points;
}

// A shear of the whole, and a wave that fades towards the contacts, which a solver would keep open.
class Sway {
 public:
  Sway(const Scene& scene, const Field& points)
      : points_(points), freedom_(scene.surface.vertex_of.size(), 1.0) {
    std::vector<ActivePair> active_pairs;
    Detector(scene.surface, 10 * scene.range).find_active_pairs(points, active_pairs);
    for (const ActivePair& active : active_pairs) {
      for (std::size_t i = 0; i < freedom_.size(); ++i) {
        const double distance = norm(points[i] - points[active.pair.points[0]]);
        freedom_[i] = std::clamp(5 * distance - 0.5, 0.0, freedom_[i]);
      }
    }
  }

  Field at(double phase) const {
    Field moved = points_;
    for (std::size_t i = 0; i < freedom_.size(); ++i) {
      const auto [x, y, z] = points_[i];
      moved[i] += 0.01 * freedom_[i] * Vec3{std::sin(4 * z + phase), std::cos(4 * y + 3 * x + phase), 0};
      moved[i].x += 0.02 * z * std::sin(phase);
    }
    return moved;
  }

 private:
  Field points_;
  std::vector<double> freedom_;
};

Json pile_cost(const Scene& scene, const Field& pile) {
  constexpr int steps = 30, iterations = 10;
  Detector detector(scene.surface, scene.range);
  std::vector<ActivePair> active_pairs;
  Field points = pile;
  detector.find_active_pairs(points, active_pairs);
  const Sway sway(scene, pile);
  double total = 0;
  for (int step = 0; step < steps; ++step) {
    const Field guess = sway.at(0.5 * step + 0.2), end = sway.at(0.5 * step);
    total += replay_step(scene, detector, points, guess, end, iterations - 1, active_pairs);
  }
  return {{"iteration_ms", total / (steps * iterations)},
          {"touches", active_pairs.size()},
          {"faces", scene.surface.faces.size()}};
}

template <class Item>
void write(const Folder& path, const std::vector<Item>& items) {
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.write(reinterpret_cast<const char*>(items.data()), std::streamsize(items.size() * sizeof(Item)));
}

// Times one move with a new detector, set-up included, and writes it out for the peer.
Json cold_cost(const Scene& scene, const Field& from, const Field& to, const Folder& folder) {
  std::filesystem::create_directories(folder);
  write(folder / "from", from);
  write(folder / "to", to);
  write(folder / "faces", scene.surface.faces);
  std::vector<Impact> impacts;
  std::vector<ActivePair> active_pairs;
  double hitting = forever, touching = forever, fraction = 1;
  for (int repeat = 0; repeat < 5; ++repeat) {
    hitting = std::min(hitting, milliseconds([&] {
                         Detector(scene.surface, scene.range).find_impacts(from, to, kept, impacts);
                       }));
    touching = std::min(touching, milliseconds([&] {
                          Detector(scene.surface, scene.range).find_active_pairs(from, active_pairs);
                        }));
  }
  for (const Impact& impact : impacts) fraction = std::min(fraction, impact.time);
  return {{"range", scene.range},
          {"hits_ms", hitting},
          {"touches_ms", touching},
          {"share", fraction},
          {"hits", impacts.size()}};
}

Field mapped(const Scene& scene, Field points, const Mat3& map) {
  for (std::size_t i = 0; i < scene.surface.vertex_of.size(); ++i) points[i] = map * points[i];
  return points;
}

Json measure(const Folder& meshes, const Folder& frames) {
  const std::array solids{unit_solid(meshes / "bunny_22_ascii.msh"), unit_solid(meshes / "pepper.vtk"),
                          unit_solid(meshes / "armadillo_4k.node")};
  Json result;
  const Scene pile(column(solids, 20, 20));
  const Field heap = piled(pile);
  result["piles"]["twenty bodies"] = pile_cost(pile, heap);
  for (const Index cells : {40, 127}) {
    const Scene few(column(solids, 4, cells));
    result["piles"][fmt::format("four on {} triangles", 2 * cells * cells)] = pile_cost(few, piled(few));
  }

  Model stack;
  add(stack, make_box({1, 1, 0.1}, {40, 40, 1}));
  Mesh lid = make_box({0.9, 0.9, 0.1}, {40, 40, 1});
  for (Vec3& vertex : lid.vertices) vertex += Vec3{0.05, 0.05, 0.1002};
  add(stack, lid);
  const Scene plates(std::move(stack));
  result["piles"]["plate on plate"] = pile_cost(plates, plates.surface.rest);

  const auto cold = [&](const std::string& name, const Scene& scene, const Field& from, const Field& to) {
    result["cold"][name] = cold_cost(scene, from, to, frames / name);
  };
  const Scene beam(alone(make_box({1, 0.25, 0.25}, {40, 10, 10}))), bunny(alone(solids[0]));
  const Mat3 turn = rotation(normalized({3, 4, 2}), 0.09);
  cold("swaying beam", beam, beam.surface.rest, Sway(beam, beam.surface.rest).at(1));
  cold("turning bunny", bunny, bunny.surface.rest, mapped(bunny, bunny.surface.rest, turn));
  cold("swaying pile", pile, heap, Sway(pile, heap).at(1));
  Field sunk = heap;
  for (std::size_t i = 0; i < pile.surface.vertex_of.size(); ++i)
    sunk[i].z -= 0.005 * (pile.surface.object_of[i] + 1);
  cold("collapsing pile", pile, heap, sunk);
  const Scene pair(column(solids, 2, 1));
  Field shot = pair.surface.rest;
  for (std::size_t i = 0; i < shot.size(); ++i)
    shot[i] += double(pair.surface.object_of[i] == 0) * Vec3{0.8, 0, 1.6};
  cold("one shot through another", pair, pair.surface.rest, shot);
  return result;
}

}  // namespace
}  // namespace lissom

int main(int count, char** arguments) try {
  if (count != 3) throw std::invalid_argument("usage: bench_detection MESH_FOLDER FRAME_FOLDER");
  lissom::ThreadPool(1).run([&] { fmt::print("{}\n", lissom::measure(arguments[1], arguments[2]).dump()); });
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
