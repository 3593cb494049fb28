// Starts that touch or overlap. The detector and exact predicates judge the outcome.
#include "lissom/contact/overlap.hpp"

#include <random>

#include "lissom/contact/barrier_contact.hpp"
#include "lissom/contact/detector.hpp"
#include "lissom/contact/scales.hpp"
#include "lissom/geometry/inside.hpp"
#include "lissom/geometry/predicates.hpp"
#include "lissom/io/mesh/read_mesh.hpp"
#include "lissom/model/state.hpp"
#include "scene/scenes.hpp"
#include "support/corpus.hpp"
#include "support/lathe.hpp"

namespace lissom::testing {
namespace {

using ::testing::SizeIs;
using ::testing::ThrowsMessage;
using Shape = Collider::Shape;

constexpr double range = 1e-3;

Mesh placed(Mesh mesh, const Vec3& shift, const Mat3& turn = Mat3::identity()) {
  for (Vec3& vertex : mesh.vertices) vertex = turn * vertex + shift;
  return mesh;
}

Mesh cube(const Vec3& low = {}, double side = 1, Index cells = 2) {
  return placed(make_box({side, side, side}, {cells, cells, cells}), low);
}

Collider plane(const Vec3& normal, double offset) {
  return {.name = "wall", .normal = normal, .offset = offset};
}

Collider surface_of(Mesh solid) {
  solid.triangles = boundary_faces(solid.tets, Index(solid.vertices.size()));
  return {.name = "box", .shape = Shape::mesh, .mesh = std::move(solid)};
}

Collider box(const Vec3& low, const Vec3& high) {
  return surface_of(placed(make_box(high - low, {1, 1, 1}), low));
}

Collider container(const Vec3& low, const Vec3& high) {
  Collider collider = box(low, high);
  collider.is_container = true;
  return collider;
}

Model model_of(const std::vector<Mesh>& meshes, std::vector<Collider> colliders = {}) {
  Model model{.contact = {.enabled = true, .colliders = std::move(colliders), .range = range}};
  const std::array materials{Material::from_young(1e5, 0.3, 1000)};
  for (const Mesh& mesh : meshes) model.add_solid(fmt::format("b{}", model.bodies.size()), mesh, materials);
  return model;
}

void hold(Model& model, Index body, std::array<std::optional<Expression>, 3> axes = {0.0, 0.0, 0.0}) {
  model.fixtures.push_back({.vertices = {model.bodies[body].vertices.begin}, .components = std::move(axes)});
}

/// Leaves out the tets whose centres `is_gone` picks, and the vertices that are then unused.
Mesh carved(const Mesh& mesh, const std::function<bool(const Vec3&)>& is_gone) {
  Mesh rest;
  std::vector<Index> renumbered(mesh.vertices.size(), -1);
  for (Tet tet : mesh.tets) {
    Vec3 centre;
    for (const Index corner : tet) centre += 0.25 * mesh.vertices[corner];
    if (is_gone(centre)) continue;
    for (Index& corner : tet) {
      if (renumbered[corner] < 0) {
        renumbered[corner] = Index(rest.vertices.size());
        rest.vertices.push_back(mesh.vertices[corner]);
      }
      corner = renumbered[corner];
    }
    rest.tets.push_back(tet);
  }
  return rest;
}

/// A C whose upper arm, bent down, is `gap` above the lower one over their last two cells.
Mesh clip(double gap) {
  Mesh mesh = carved(make_box({5, 2, 3}, {5, 2, 3}),
                     [](const Vec3& at) { return at.x > 1 && std::abs(at.z - 1.5) < 0.5; });
  for (Vec3& vertex : mesh.vertices) {
    if (vertex.x > 2.5 && vertex.z > 1.5) vertex.z -= 1 - gap;
  }
  return mesh;
}

Index piercings(const ContactSurface& surface, const Field& points) {
  const BoxTree tree(boxes_of(points, surface.faces));
  Index count = 0;
  for (const Edge& edge : surface.edges) {
    const Vec3 from = points[edge[0]], to = points[edge[1]];
    const Bounds span = bounds_of(std::array{from, to});
    const auto overlaps = [&](const Bounds& other) {
      const Vec3 below = other.min - span.max, above = span.min - other.max;
      return std::max({below.x, below.y, below.z, above.x, above.y, above.z}) <= 0;
    };
    tree.find(overlaps, [&](Index face) {
      const auto [i, j, k] = surface.faces[face];
      if (std::min(edge[0], i) >= Index(surface.vertex_of.size())) return false;
      const Vec3 a = points[i], b = points[j], c = points[k];
      const int turns = orient3d(from, to, a, b) + orient3d(from, to, b, c) + orient3d(from, to, c, a);
      count += Index(orient3d(a, b, c, from) * orient3d(a, b, c, to) < 0 && std::abs(turns) == 3);
      return false;
    });
  }
  return count;
}

void expect_none_enclosed(const Model& model, const Field& position) {
  for (const Body& body : model.bodies) {
    const Vec3& point = position[body.vertices.begin];
    for (const Body& other : model.bodies) {
      const Enclosure inside(position, std::span(model.faces).subspan(other.faces.begin, other.faces.size()));
      EXPECT_FALSE(inside.contains(point, 0) && &other != &body) << body.name << " is in " << other.name;
    }
    for (const Collider& collider : model.contact.colliders) {
      if (collider.shape != Shape::mesh || count_edges(collider.mesh.triangles).open > 0) continue;
      EXPECT_EQ(Enclosure(collider.mesh.vertices, collider.mesh.triangles).contains(point, 0),
                collider.is_container);
    }
  }
}

/// Checks that nothing is tangled. Returns the least gap within one object or between two, up to two ranges.
double least_gap(const Model& model, bool within = false) {
  const Topology topology(model);
  const ContactSurface surface(model, topology);
  const Field position = initial_state(model).position;
  Field points;
  surface.gather(position, points);
  EXPECT_EQ(piercings(surface, points), 0);
  expect_none_enclosed(model, position);
  for (const Tet& tet : model.tets) EXPECT_GT(signed_volume(position, tet), 0);
  double least = 2 * contact_range(model);
  std::vector<ActivePair> active_pairs;
  Detector(surface, least).find_active_pairs(points, active_pairs);
  for (const ActivePair& active : active_pairs) {
    const auto [first, second] = objects_of(surface, active.pair);
    if ((first == second) == within) least = std::min(least, active.separation.gap);
  }
  return least;
}

/// Separates the start, and checks that the nearest objects end one range apart, or up to `slack` more.
Texts separate(Model& model, double slack = 0.01) {
  const std::vector<double> mass = model.mass;
  Texts messages;
  for (const Warning& warning : separate_start(model, OnOverlap::resolve)) {
    EXPECT_EQ(warning.kind, "initial_overlap");
    messages.push_back(warning.message);
  }
  EXPECT_EQ(model.mass, mass);
  const double gap = least_gap(model) / contact_range(model);
  EXPECT_GE(gap, 1 - 1e-9);
  EXPECT_LE(gap, 1 + slack);
  return messages;
}

/// The body's translation, which must be the same at every vertex.
Vec3 shift_of(const Model& model, Index body) {
  const Field position = initial_state(model).position;
  const IndexRange vertices = model.bodies[body].vertices;
  const Vec3 shift = position[vertices.begin] - model.rest[vertices.begin];
  for (Index i = vertices.begin; i < vertices.end; ++i)
    EXPECT_LT(norm(position[i] - model.rest[i] - shift), 1e-12);
  return shift;
}

MATCHER_P2(IsWithin, tolerance, wanted, "") {
  *result_listener << fmt::format("({}, {}, {})", arg.x, arg.y, arg.z);
  return norm(arg - wanted) <= tolerance;
}

auto is_about(const Vec3& wanted, double tolerance = 0.02 * range) { return IsWithin(tolerance, wanted); }

template <class... Words>
void expect_refusal(Model model, OnOverlap policy, const Words&... words) {
  EXPECT_THAT([&] { separate_start(model, policy); }, ThrowsMessage<InputError>(AllOf(HasSubstr(words)...)));
}

TEST(Overlap, LeavesAClearStartAlone) {
  Model model = model_of({cube({0, 0, 0.2 * range}), cube({1 + 0.2 * range, 0, 1})}, {plane({0, 0, 1}, 0)});
  const Field rest = model.rest;
  EXPECT_THAT(separate_start(model, OnOverlap::refuse), IsEmpty());
  EXPECT_TRUE(model.start.empty() && model.rest == rest);
}

TEST(Overlap, LiftsACubeOffTheFloorOrOutOfIt) {
  for (const double depth : {-0.05 * range, 0.0, 1e-4, 0.5, 7.0}) {
    for (const Collider& floor : {plane({0, 0, 1}, 0), box({-50, -50, -50}, {50, 50, 0})}) {
      Model model = model_of({cube({0, 0, -depth})}, {floor});
      const Field rest = model.rest;
      EXPECT_THAT(separate(model), ElementsAre(AllOf(HasSubstr("body 'b0' and collider '" + floor.name),
                                                     HasSubstr("is moved by"))));
      EXPECT_THAT(shift_of(model, 0), is_about({0, 0, depth + range})) << depth;
      EXPECT_TRUE(model.rest == rest);
    }
  }
}

TEST(Overlap, OpensEveryJointOfAStack) {
  std::vector<Mesh> cubes(12);
  for (int i = 0; i < 12; ++i) cubes[i] = cube({0, 0, 11.0 - i});
  Model model = model_of(cubes, {plane({0, 0, 1}, 0)});
  EXPECT_THAT(separate(model), SizeIs(12));
  for (int i = 0; i < 12; ++i)
    EXPECT_THAT(shift_of(model, i), is_about({0, 0, (12 - i) * range}, 0.05 * range));
}

TEST(Overlap, TakesACubeOutOfACorner) {
  const std::vector<Collider> planes{plane({1, 0, 0}, 0), plane({0, 1, 0}, 0), plane({0, 0, 1}, 0)};
  for (const auto& corner : {planes, {container({}, {3, 3, 3})}}) {
    Model model = model_of({cube({-0.1, 0, -0.2})}, corner);
    separate(model);
    EXPECT_THAT(shift_of(model, 0), is_about({0.1 + range, range, 0.2 + range}));
  }
}

TEST(Overlap, TakesTheShortWayOutOfRoundColliders) {
  const Collider ball{.name = "ball", .shape = Shape::sphere, .center = {0.4, 0.3, 0.1}, .radius = 0.05};
  const Collider globe{.name = "globe", .shape = Shape::sphere, .center = {0.5, 0.5, -1}, .radius = 4};
  const Collider rod{
      .name = "rod", .shape = Shape::capsule, .center = {-1, 0.3, 0.1}, .end = {2, 0.3, 0.1}, .radius = 0.05};
  const Collider bowl{.name = "bowl", .shape = Shape::hollow_sphere, .center = {0.5, 0.5, 2}, .radius = 2};
  const double into_bowl = 2 - std::sqrt((2 - range) * (2 - range) - 0.5);
  for (const auto& [collider, lift] :
       {std::pair{ball, 0.15 + range}, {globe, 3 + range}, {rod, 0.15 + range}, {bowl, into_bowl}}) {
    Model model = model_of({cube()}, {collider});
    separate(model);
    EXPECT_THAT(shift_of(model, 0), is_about({0, 0, lift}, 0.1 * range)) << collider.name;
  }
}

TEST(Overlap, FindsTheWayOutOfATiltedBoxThatHoldsTheWholeBody) {
  const Mat3 turn = rotation(normalized({1, 2, 3}), 0.7);
  Model model =
      model_of({placed(cube({2, 2, 3.5}), {}, turn)}, {surface_of(placed(cube({}, 5, 1), {}, turn))});
  EXPECT_THAT(separate(model), ElementsAre(HasSubstr("outside: false")));
  EXPECT_NEAR(norm(shift_of(model, 0)), 1.5, 0.02);
}

TEST(Overlap, TellsACavityFromTheMaterial) {
  const Mesh shell = carved(cube({}, 3, 3), [](const Vec3& at) {
    return largest_magnitude(at - Vec3{1.5, 1.5, 1.5}) < 0.5;
  });
  for (Model model : {model_of({shell, cube({1.4, 1.4, 1.4}, 0.2)}),
                      model_of({cube({1.4, 1.4, 1.4}, 0.2)}, {surface_of(shell)})}) {
    EXPECT_THAT(separate_start(model, OnOverlap::resolve), IsEmpty());
  }
  Model model = model_of({shell, cube({1.4, 1.4, 0.7}, 0.2)});
  separate(model);
  EXPECT_THAT(shift_of(model, 1) - shift_of(model, 0), is_about({0, 0, 0.3 + range}));
}

TEST(Overlap, KeepsToANarrowSlot) {
  Model model = model_of({cube({-0.3, 1, 1})}, {container({}, {1 + 3 * range, 3, 3})});
  separate(model);
  EXPECT_THAT(shift_of(model, 0), is_about({0.3 + range, 0, 0}));
}

TEST(Overlap, PushesANeighbourThatIsInTheWay) {
  Model model = model_of({cube({0, 0, -0.2}), cube({0, 0, 0.9})}, {plane({0, 0, 1}, 0)});
  EXPECT_THAT(separate(model), Contains(HasSubstr("once other overlaps are undone")));
  EXPECT_THAT(shift_of(model, 1), is_about({0, 0, 0.1 + 2 * range}));
}

TEST(Overlap, MovesNoHeldAxis) {
  Model model = model_of({cube(), cube({0, 0, 0.7})});
  hold(model, 0);
  separate(model);
  EXPECT_TRUE(shift_of(model, 0) == Vec3{});
  EXPECT_THAT(shift_of(model, 1), is_about({0, 0, 0.3 + range}));

  Model slider = model_of({cube()}, {plane({0.6, 0, 0.8}, 0)});
  hold(slider, 0, {std::nullopt, 0.0, 0.0});
  separate(slider);
  EXPECT_THAT(shift_of(slider, 0), is_about({range / 0.6, 0, 0}));
}

TEST(Overlap, TrimsWhatIsHeldOrWedged) {
  for (const double depth : {0.0, 0.01}) {
    std::vector<Model> models{
        model_of({cube()}, {plane({0, 0, 1}, 0), plane({0, 0, -1}, depth - 1)}),
        model_of({cube()}, {box({-1, -1, -1}, {2, 2, 0}), box({-1, -1, 1 - depth}, {2, 2, 2})}),
        model_of({cube()}, {container({}, {1, 1, 1 - depth})}),
        model_of({cube(), cube({0, 0, 1}), cube({0, 0, 2 - depth})}),
        model_of({cube(), cube({0.2, 0.1, 1 - depth})})};
    hold(models[3], 0);
    hold(models[3], 2);
    hold(models[4], 0);
    hold(models[4], 1, {std::nullopt, std::nullopt, 0.0});
    for (Model& model : models) {
      const Field before = model.rest;
      EXPECT_THAT(separate(model, 0.4),
                  AllOf(::testing::Not(IsEmpty()), ::testing::Each(HasSubstr("trimmed back"))));
      EXPECT_TRUE(model.start.empty());
      for (std::size_t i = 0; i < before.size(); ++i)
        EXPECT_LT(norm(model.rest[i] - before[i]), 2 * (depth + range));
    }
  }
}

TEST(Overlap, RefusesWhatCannotBeUntangled) {
  Model held = model_of({cube(), cube({0.5, 0.5, 0.5})});
  hold(held, 0);
  hold(held, 1);
  expect_refusal(held, OnOverlap::resolve, "body 'b0' and body 'b1' touch or overlap at (",
                 "place them apart");
  expect_refusal(model_of({cube()}, {plane({0, 0, 1}, 0), plane({0, 0, -1}, -0.6)}), OnOverlap::resolve,
                 "collider 'wall'", "too deeply");
  expect_refusal(model_of({cube({2, 3, 0})}, {plane({0, 0, 1}, 0)}), OnOverlap::refuse, "at (2, 3, 0)",
                 "initial_overlap is error");
}

TEST(Overlap, NamesThePolicyOnlyWhereItCouldMendTheStart) {
  const Model sunk = model_of({cube()}, {plane({0, 0, 1}, 0)}), pinched = model_of({clip(0)});
  expect_refusal(sunk, OnOverlap::refuse, "), and contact.initial_overlap is error; leave a gap of 0.001");
  expect_refusal(sunk, OnOverlap::refuse_given, "), and it is never mended; leave a gap");
  expect_refusal(pinched, OnOverlap::refuse, "), and contact.initial_overlap is error; mend the mesh");
  expect_refusal(pinched, OnOverlap::refuse_given, "); leave a gap, or set contact.self_collision to false");
}

TEST(Overlap, PartsLoosePiecesOnlyUnderSelfCollision) {
  Mesh pair =
      carved(make_box({1, 1, 3}, {1, 1, 3}), [](const Vec3& at) { return std::abs(at.z - 1.5) < 0.5; });
  for (Vec3& vertex : pair.vertices) vertex.z -= double(vertex.z > 1.5);
  Model model = model_of({pair});
  model.contact.self_collision = false;
  EXPECT_THAT(separate_start(model, OnOverlap::refuse), IsEmpty());
  model.contact.self_collision = true;
  EXPECT_THAT(separate(model), ElementsAre(HasSubstr("piece 1 of body 'b0' and piece 2 of body 'b0'")));
}

TEST(Overlap, OpensAShallowSelfIntersectionAndRefusesADeepOne) {
  for (const double gap : {0.0, -1e-4, -0.02}) {
    for (const double slide : {0.0, 0.13}) {
      Mesh mesh = clip(gap);
      for (Vec3& vertex : mesh.vertices)
        vertex.y += vertex.z > 1.5 || vertex.z == 2 - (1 - gap) ? slide * vertex.x * vertex.z : 0;
      Model model = model_of({mesh});
      EXPECT_THAT(separate(model, 1),
                  ElementsAre(AllOf(HasSubstr("itself at ("), HasSubstr("trimmed back"))));
      EXPECT_GT(least_gap(model, true), 0.5 * range) << gap << " " << slide;
    }
  }
  Mesh deep = clip(-0.6);
  for (Vec3& vertex : deep.vertices) vertex.y += 0.1 * vertex.z * vertex.z;
  Model model = model_of({deep});
  expect_refusal(model, OnOverlap::resolve, "body 'b0' intersects itself at (", "self_collision to false");
  model.contact.self_collision = false;
  EXPECT_THAT(separate_start(model, OnOverlap::refuse), IsEmpty());
}

TEST(Overlap, RefusesFacesThatDoNotMatch) {
  // Two pyramids on the unit square, which they split along different diagonals.
  const Mesh mesh{.vertices = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0.5, 0.5, 1}, {0.5, 0.5, -1}},
                  .tets = {{0, 1, 2, 4}, {0, 2, 3, 4}, {1, 0, 3, 5}, {1, 3, 2, 5}}};
  Model model = model_of({placed(mesh, {}, rotation(normalized({1, 2, 3}), 1))});
  expect_refusal(model, OnOverlap::resolve, "the mesh of body 'b0' is not conforming at (", "mesh it again");
  model.contact.self_collision = false;
  EXPECT_THAT(separate_start(model, OnOverlap::refuse), IsEmpty());
}

TEST(Overlap, UntanglesRandomHeapsAtAnyScale) {
  std::mt19937 random(7);
  const auto draw = [&] {
    return Vec3{double(random() % 1000), double(random() % 1000), double(random() % 1000)} / 1000.0;
  };
  for (int trial = 0; trial < 12; ++trial) {
    const double unit = std::pow(1000.0, trial % 3 - 1);
    std::vector<Mesh> meshes(6);
    for (Mesh& mesh : meshes) {
      const Vec3 shift = 2 * unit * draw(), axis = normalized(draw());
      mesh = placed(cube({}, unit), shift, rotation(axis, 6 * draw().x));
    }
    const Collider ball{
        .name = "ball", .shape = Shape::sphere, .center = 2 * unit * draw(), .radius = unit / 2};
    Model model = model_of(meshes, {plane({0, 0, 1}, 0), ball});
    model.contact.range = unit * range;
    separate(model, 0.5);
  }
}

Mesh skin_of(const Mesh& solid) { return {solid.vertices, {}, surface_of(solid).mesh.triangles}; }

/// A unit square in the plane z = 0.
Mesh square(const Vec3& low = {}) {
  return placed({{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}, {}, {{0, 1, 2}, {0, 2, 3}}}, low);
}

Mesh flipped(Mesh mesh) {
  for (Triangle& face : mesh.triangles) std::swap(face[0], face[1]);
  return mesh;
}

constexpr double thickness = 0.01;

void add_film(Model& model, const Mesh& mesh) {
  model.add_film(fmt::format("b{}", model.bodies.size()), mesh, {1e6, 0.3, 1000, thickness});
}

/// A rigid unit cube, to which the soft vertices up to the height `reach` are attached.
void add_block(Model& model, const Vec3& low, double reach = -forever) {
  std::vector<Index> attached;
  for (Index vertex = 0; vertex < model.vertex_count(); ++vertex) {
    if (model.rest[vertex].z <= reach) attached.push_back(vertex);
  }
  const Mesh mesh = skin_of(cube(low));
  model.add_rigid_surface("block", mesh);
  const std::vector<double> ones(mesh.vertices.size(), 1);
  model.add_rigid(Index(model.bodies.size()) - 1,
                  point_moments(mesh.vertices, ones, vertices_of(mesh.triangles, 27)), attached);
}

/// The translation, which must be the same at every vertex of the model.
Vec3 common_shift(Model& model) {
  separate_start(model, OnOverlap::resolve);
  if (model.start.empty()) return {};
  for (Index i = 0; i < model.vertex_count(); ++i)
    EXPECT_THAT(model.start[i] - model.rest[i], is_about(model.start[0] - model.rest[0], 1e-12));
  return model.start[0] - model.rest[0];
}

TEST(Overlap, TakesEachColliderInItsPoseAtTheStart) {
  // Half a turn about x, and a lift: each of these then has its top at z = 0.25.
  const Motion motion{.rotation = Rotation{{1, 0, 0}, {}, 180.0}, .translate = {0.0, 0.0, 5.25}};
  const Collider ball{.shape = Shape::sphere, .center = {0.5, -0.5, 7}, .radius = 2};
  const Collider rod{.shape = Shape::capsule, .center = {-3, -0.5, 7}, .end = {3, -0.5, 7}, .radius = 2};
  for (Collider collider : {plane({0, 0, -1}, -5), box({-9, -9, 5}, {9, 9, 9}), ball, rod}) {
    collider.motion = motion;
    Model model = model_of({cube()}, {collider});
    EXPECT_THAT(common_shift(model), is_about({0, 0, 0.25 + range}));
  }
}

TEST(Overlap, TellsAPosedCupsCavityFromItsWall) {
  Collider collider{.shape = Shape::mesh, .mesh = cup()};
  collider.motion =
      Motion{.rotation = Rotation{normalized({1, 2, 3}), {}, 70.0}, .translate = {0.4, 0.0, -1.0}};
  for (const auto& [at, is_buried] :
       {std::pair{Vec3{0, 0, 1}, false}, {{0.85, 0, 1}, true}, {{0, 0, 0.15}, true}}) {
    Model model = model_of({cube(collider.pose_at(0)(at), 0.01)}, {collider});
    EXPECT_EQ(norm(common_shift(model)) > 0.1, is_buried);
  }
}

TEST(Overlap, EmptiesALeakyColliderButNotABowl) {
  for (const auto& [fraction, has_inside] : {std::pair{0.99, true}, {0.8, false}, {0.5, false}}) {
    Model model = model_of({cube({0, 0, -0.7}, 0.1)}, {{.shape = Shape::mesh, .mesh = globe(8, fraction)}});
    const Vec3 shift = common_shift(model);
    EXPECT_EQ(norm(Vec3{0.05, 0.05, -0.65} + shift) > 1, has_inside);
    EXPECT_EQ(shift != Vec3{}, has_inside);
  }
}

TEST(Overlap, MovesARigidBodyWithItsCornersAndItsPad) {
  Model lone = model_of({}, {plane({0, 0, 1}, 0.1)}),
        padded = model_of({cube({0.2, 0.2, 1}, 0.5)}, {plane({0, 0, -1}, -1.4)});
  add_block(lone, {});
  EXPECT_THAT(common_shift(lone), is_about({0, 0, 0.1 + range}));
  add_block(padded, {}, 1);
  EXPECT_THAT(common_shift(padded), is_about({0, 0, -0.1 - range}));
}

TEST(Overlap, NeverTrimsARigidBody) {
  Model model = model_of({cube({0.2, 0.2, 1})});
  add_block(model, {});
  hold(model, 0);
  model.fixtures.push_back({.vertices = {model.rigids[0].center()}, .components = {0.0, 0.0, 0.0}});
  const Field before = model.rest;
  separate_start(model, OnOverlap::resolve);
  EXPECT_TRUE(std::equal(before.begin() + 27, before.end(), model.rest.begin() + 27) && model.start.empty());
  EXPECT_GT(model.rest[0].z, 1 + range);
  model.contact.colliders = {plane({0, 0, 1}, 0)};
  expect_refusal(model, OnOverlap::resolve, "body 'block' and collider 'wall'", "neither is soft");
}

TEST(Overlap, LetsAPadSinkAsFarAsItsAttachedVerticesReach) {
  for (const double low : {1.0, 0.9, 0.7}) {
    Model model = model_of({cube({0.2, 0.2, low}, 0.5)});
    add_block(model, {}, 1);
    EXPECT_THAT(separate_start(model, OnOverlap::refuse), IsEmpty()) << low;
  }
  Model bone = model_of({cube({-1, -1, -1}, 3, 6)});
  add_block(bone, {}, -1);
  EXPECT_THAT(separate_start(bone, OnOverlap::refuse), IsEmpty());
  Model deep = model_of({cube({0.2, 0.2, 0.6}, 0.5)});
  add_block(deep, {}, 0.6);
  expect_refusal(deep, OnOverlap::resolve, "body 'b0' and body 'block'", "attach the vertices");
}

TEST(Overlap, LiftsAFilmByItsSkin) {
  const Collider sheet{.shape = Shape::mesh, .mesh = square({0.3, 0.1, 0})},
      upside_down{.shape = Shape::mesh, .mesh = flipped(sheet.mesh)};
  for (const Collider& floor : {plane({0, 0, 1}, 0), box({-5, -5, -1}, {5, 5, 0}), sheet, upside_down}) {
    for (const Mesh& mesh : {square(), flipped(square())}) {
      Model model = model_of({}, {floor});
      add_film(model, mesh);
      Model held = model;
      EXPECT_THAT(common_shift(model), is_about({0, 0, thickness / 2 + range}));
      hold(held, 0);
      EXPECT_TRUE(common_shift(held) == Vec3{});
      for (const Vec3& vertex : held.rest) EXPECT_NEAR(vertex.z, thickness / 2 + 1.2 * range, 0.2 * range);
    }
  }
}

TEST(Overlap, StacksFilmsInTheirOrder) {
  Model model = model_of({}, {plane({0, 0, 1}, 0)});
  for (const Mesh& mesh : {square(), flipped(square()), square()}) add_film(model, mesh);
  separate_start(model, OnOverlap::resolve);
  for (int layer = 0; layer < 3; ++layer)
    EXPECT_THAT(shift_of(model, layer), is_about({0, 0, (layer + 0.5) * thickness + (layer + 1) * range}));
}

TEST(Overlap, LeavesALoadInABagAndTheSidesOfACutAlone) {
  Model model = model_of({cube({-0.1, -0.1, -0.1}, 0.2)});
  add_film(model, globe(6));
  Mesh cut = square({0, 0, 3});
  cut.vertices.insert(cut.vertices.end(), {cut.vertices[0], cut.vertices[2]});
  cut.triangles[1] = {4, 5, 3};
  add_film(model, cut);
  EXPECT_THAT(separate_start(model, OnOverlap::refuse), IsEmpty());
  cut.vertices[3] = {0.9, 0.3, 4};
  cut.vertices[4] = {0.5, 0.2, 2};
  add_film(model, placed(cut, {5, 0, 0}));
  expect_refusal(model, OnOverlap::resolve, "body 'b3' intersects itself");
}

Mesh corpus_solid(const std::filesystem::path& name) {
  Notes notes;
  return read_solid(corpus() / "meshes" / name, notes);
}

TEST(Overlap, AcceptsEveryRealSolidAsItIs) {
  SKIP_WITHOUT_CORPUS();
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(corpus() / "meshes")) {
    const Texts solids{".msh", ".node", ".mesh", ".vtk", ".vtu", ".inp"};
    if (std::ranges::count(solids, entry.path().extension().string()) == 0) continue;
    Model model = model_of({corpus_solid(entry.path().filename())});
    model.contact.range.reset();
    EXPECT_THAT(separate_start(model, OnOverlap::refuse), IsEmpty()) << entry.path();
    EXPECT_GT(least_gap(model, true), 0) << entry.path();
    const Topology topology(model);
    Field force(model.rest.size());
    EXPECT_EQ(BarrierContact(model, topology).evaluate(model.rest, force), 0)
        << "repels at rest: " << entry.path();
    ++count;
  }
  EXPECT_GT(count, 10);
}

TEST(Overlap, PartsRealMeshesThatBarelyOverlap) {
  SKIP_WITHOUT_CORPUS();
  const Mesh bunny = corpus_solid("bunny_22_ascii.msh"), armadillo = corpus_solid("armadillo_4k.node");
  const Vec3 top = std::ranges::max(bunny.vertices, {}, &Vec3::z),
             bottom = std::ranges::min(armadillo.vertices, {}, &Vec3::z);
  const Model before = model_of({bunny, placed(armadillo, top - bottom - Vec3{0, 0, 1e-4})});
  Model loose = before, held = before;
  EXPECT_THAT(separate(loose), ElementsAre(HasSubstr("is moved by")));
  EXPECT_LE(norm(shift_of(loose, 1) - shift_of(loose, 0)), 1.01 * (1e-4 + range));
  hold(held, 0);
  hold(held, 1);
  EXPECT_THAT(separate(held, 0.6), ElementsAre(HasSubstr("trimmed back")));
}

}  // namespace
}  // namespace lissom::testing
