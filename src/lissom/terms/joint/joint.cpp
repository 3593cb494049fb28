// The entries of `joints`, and the slides of fixtures that turn.
#include "lissom/terms/joint/joint.hpp"

#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/check_document.hpp"
#include "lissom/io/scene/hints.hpp"
#include "lissom/io/scene/idle_keys.hpp"
#include "lissom/io/scene/key_makers.hpp"
#include "lissom/sim/outputs.hpp"

namespace lissom {
namespace {

using namespace scene;

constexpr std::array<std::string_view, 4> drive_keys_by_kind{"", "target", "speed", "force"};

Key joint_keys() {
  using namespace keys;
  const auto law = [](Text name, Text description) {
    return number(name, not_negative, description).or_else("0");
  };
  const auto share = [](Text name, Text description) {
    return map(
        name, description,
        {text("joint", "A hinge or a slide.").required(), number("ratio", any, "Its factor.").or_else("1")});
  };
  Key follows = share("follows", "Gears its coordinate to ratio times another joint's, plus offset.");
  follows.children.push_back(number("offset", any, "By default, that of the joints as they are placed."));
  Key joint = map("", "A joint between two rigid bodies, or one and the world. Angles are in radians.",
                  {read_out_name(),
                   choice("kind", "What it lets move. A coupling is a sum of other joints' coordinates.",
                          {"hinge", "slide", "ball", "weld", "coupling"})
                       .required(),
                   text("parent", "A rigid body, a rigid region or a collider; by default the world."),
                   text("child", "A rigid body or region."),
                   vector("at", "Its point, as placed; by default the child's centre of mass."),
                   vector("axis", "That of a hinge or a slide, as placed."),
                   boolean("collide", "Whether its two bodies meet; by default only if it lets go."),
                   list("of", "The joints that a coupling sums.", share("", "A joint's share."), {.low = 1}),
                   number("position", any, "Its coordinate as it is placed.").or_else("0"),
                   list("range", "The coordinate's two stops.", bound("", any, ""), {2, 2}),
                   law("stiffness", "That of a spring on the coordinate."),
                   number("rest", any, "The coordinate at which the spring is slack.").or_else("0"),
                   law("damping", "A force or a torque for each unit of speed."),
                   law("friction", "The force or the torque of dry friction."),
                   law("armature", "A further inertia of the coordinate, as that of a geared motor."),
                   std::move(follows).short_for("joint"),
                   expression("target", "The coordinate that a drive follows."),
                   expression("speed", "The speed that a drive follows."),
                   expression("force", "The force or the torque that a drive exerts."),
                   expression("max_force", "The force or the torque at which the drive stalls."),
                   number("max_speed", positive, "The speed that the drive's order may not exceed."),
                   number("kp", positive, "Makes the drive a spring of this stiffness to its target."),
                   number("kd", not_negative, "The damping of that, or the gain of a drive by speed."),
                   until()});
  return list("joints", "Joints, with their springs, stops, gears and drives.",
              std::move(joint).at_most_one_of({{"target"}, {"speed"}, {"force"}}))
      .or_else("[]");
}

// One of a batch, before it is laid out.
struct Element {
  std::array<Index, 2> rigids{};  // the child twice, if the parent is none
  JointFrame<double> frame{};
  JointSettings settings{};
};

template <class Row>
void append_row(const Row& row, std::vector<double>& numbers) {
  std::ranges::copy(std::bit_cast<std::array<double, width_of<Row>>>(row), std::back_inserter(numbers));
}

Batch batch_of(const JointKind& kind, const JointLaws<double>& laws, std::span<const Element> elements,
               const Model& model) {
  Batch batch{.kind = &kind,
              .history = width_of<JointHistory<double>> + width_of<JointTensions> + elements.size()};
  append_row(laws, batch.constants);
  for (const auto& [rigids, frame, settings] : elements) {
    for (int i = 0; i < joint_nodes; ++i)
      batch.vertices.push_back(model.rigids[rigids[i / 4]].first_control + i % 4);
    append_row(frame, batch.constants);
    append_row(settings, batch.settings);
  }
  const Element& own = elements[0];
  batch.middle = model.rest[model.rigids[own.rigids[0]].center()] + own.frame.in_child;
  if (own.settings.collider >= 0 && kind.family != JointKind::Family::coupling)
    batch.collider = Index(own.settings.collider);
  return batch;
}

constexpr JointLaws<double> no_laws{.low = -forever, .high = forever, .max_speed = forever};

class JointBuilder {
 public:
  explicit JointBuilder(const Site& site)
      : site_(site), model_(site.scene.model), entries_(site.root["joints"].children) {
    for (const Node& entry : entries_) {
      const Node *name = entry.find("name"), *child = entry.find("child");
      names_.push_back(name != nullptr    ? name->text
                       : child != nullptr ? fmt::format("{}_{}", child->text, entry["kind"].text)
                                          : fmt::format("coupling_{}", names_.size()));
      elements_.push_back(type_of(entry) == JointType::coupling ? Element() : element_of(entry));
    }
  }

  void add_joints() {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const Node& entry = entries_[i];
      const bool has_bodies = type_of(entry) != JointType::coupling;
      const Sensor::Source source{Sensor::Source::Kind::batch, Index(model_.batches.size())};
      site_.names.claim(names_[i], "a joint", entry, has_bodies ? std::optional(source) : std::nullopt);
      model_.add(joint_of(i));
      if (has_bodies) exclude(entry, elements_[i]);
      if (type_of(entry) == JointType::weld && release_time(entry) == forever) plant(elements_[i]);
      note_idle_keys(entry);
    }
  }

  void add_mounts() {
    for (const Fixture& fixture : model_.fixtures) {
      if (!fixture.is_mount) continue;
      const auto carries = [&](const Rigid& rigid) {
        return std::ranges::binary_search(rigid.embedded, fixture.vertices[0]);
      };
      const auto rigid = Index(std::ranges::find_if(model_.rigids, carries) - model_.rigids.begin());
      const auto free = std::ranges::find(fixture.components, false, &std::optional<Expression>::has_value);
      const Vec3 axis = Mat3::identity()[int(free - fixture.components.begin())];
      const Element slide{{rigid, rigid},
                          {{}, model_.rest[model_.rigids[rigid].center()], axis},
                          {double(JointType::slide), double(elements_.size()), -1, site_.scene.solver.dt}};
      Batch batch = batch_of(joint_kind(JointKind::Family::mount), no_laws,
                             {&elements_.emplace_back(slide), 1}, model_);
      batch.name = fixture.name, batch.origin = fixture.origin, batch.until = fixture.until;
      batch.facts = {
          {"name", fixture.name}, {"kind", "slide"}, {"child", model_.rigids[rigid].name}, {"axis", axis}};
      model_.add(std::move(batch));
    }
  }

 private:
  static JointType type_of(const Node& entry) { return choice_of<JointType>(entry["kind"]); }
  static bool is_axial(const Node& entry) { return type_of(entry) <= JointType::slide; }

  static const Node& needed(const Node& entry, std::string_view key) {
    const Node* value = entry.find(key);
    if (value == nullptr) entry.fail("a {} needs the key '{}'", entry["kind"].text, key);
    return *value;
  }

  Element element_of(const Node& entry) const {
    const Index child = rigid_named(needed(entry, "child"), model_);
    const Node *at = entry.find("at"), *parent = entry.find("parent");
    const auto centre_of = [&](Index rigid) { return model_.rest[model_.rigids[rigid].center()]; };
    const Vec3 point = at != nullptr ? at->vector() : centre_of(child);
    Element element{
        {child, child},
        {point - centre_of(child), point, is_axial(entry) ? needed(entry, "axis").direction() : Vec3{0, 0, 1},
         is_axial(entry) ? entry["position"].number() : 0, 1},
        {double(type_of(entry)), double(elements_.size()), -1, site_.scene.solver.dt}};
    if (parent == nullptr) return element;
    const std::vector<Collider>& colliders = model_.contact.colliders;
    if (const auto found = std::ranges::find(colliders, parent->text, &Collider::name);
        found != colliders.end()) {
      element.settings.collider = double(found - colliders.begin());
      return element;
    }
    element.rigids[1] = rigid_named(*parent, model_, collected(colliders, &Collider::name));
    if (element.rigids[1] == child)
      parent->fail("{} is the child too; leave it out for the world", parent->shown());
    element.frame.in_parent = point - centre_of(element.rigids[1]);
    return element;
  }

  Element share_of(const Node& share, std::size_t own) const {
    const Node& name = share["joint"];
    const auto index = std::size_t(std::ranges::find(names_, name.text) - names_.begin());
    if (index == names_.size()) name.fail(no_such("joint", name.text, names_));
    if (index == own) name.fail("{} is this joint itself; name another", name.shown());
    if (!is_axial(entries_[index]))
      name.fail("{} is a {}, but only a hinge or a slide will do", name.shown(),
                entries_[index]["kind"].text);
    Element element = elements_[index];
    element.frame.ratio = share["ratio"].number();
    return element;
  }

  std::vector<Element> elements_of(std::size_t index) const {
    const Node& entry = entries_[index];
    if (type_of(entry) == JointType::coupling) {
      const Node& shares = needed(entry, "of");
      auto all = collected(shares.children, [&](const Node& share) { return share_of(share, index); });
      if (std::ranges::all_of(all, [](const Element& one) { return one.frame.ratio == 0; }))
        shares.fail("all its ratios are zero, so it has no coordinate");
      return all;
    }
    const Node* follows = entry.find("follows");
    if (follows == nullptr || !is_axial(entry)) return {elements_[index]};
    const Element leader = share_of(*follows, index);
    const double own = elements_[index].frame.position, led = leader.frame.ratio * leader.frame.position;
    const Node* offset = follows->find("offset");
    if (offset != nullptr &&
        std::abs(own - led - offset->number()) > 1e-6 * (std::abs(own) + std::abs(led))) {
      offset->fail(
          "as they are placed the joints have the offset {:g}; place them to suit it and give their "
          "'position', or leave it out",
          own - led);
    }
    return {elements_[index], leader};
  }

  static JointLaws<double> laws_of(const Node& entry, JointDrive drive, double position) {
    JointLaws<double> laws{entry["stiffness"].number(),
                           entry["rest"].number(),
                           entry["damping"].number(),
                           entry["friction"].number(),
                           entry["armature"].number(),
                           -forever,
                           forever,
                           entry.number_at("kp").value_or(0),
                           entry.number_at("kd").value_or(0),
                           entry.number_at("max_speed").value_or(forever)};
    if (drive == JointDrive::target && laws.kd > 0 && laws.kp == 0)
      entry["kd"].fail("it damps a spring to the target; give that one's 'kp' too, or leave it out");
    if (const Node* range = entry.find("range")) {
      laws.low = range->children[0].number(), laws.high = range->children[1].number();
      const double rounding = 1e-9 * std::abs(position);
      if (!(laws.low <= position + rounding && position - rounding <= laws.high)) {
        range->fail(
            "the joint is placed at {:g}, which is not from {:g} to {:g}; give its 'position' as it is "
            "placed, in radians for a hinge",
            position, laws.low, laws.high);
      }
    }
    return laws;
  }

  Batch joint_of(std::size_t index) const {
    using enum JointKind::Family;
    const Node& entry = entries_[index];
    const std::vector<Element> elements = elements_of(index);
    const auto family = is_axial(entry) ? axial : type_of(entry) == JointType::coupling ? coupling : plain;
    JointDrive drive = JointDrive::none;
    for (std::size_t i = 1; i < drive_keys_by_kind.size(); ++i) {
      const Node* order = entry.find(drive_keys_by_kind[i]);
      if (order != nullptr && family == plain)
        order->fail("a {} has no coordinate to drive; use a hinge or a slide", entry["kind"].text);
      if (order != nullptr) drive = JointDrive(i);
    }
    const Node* max_force = entry.find("max_force");
    if (max_force != nullptr && drive == JointDrive::none)
      max_force->fail("it bounds a drive, and the joint has none; give a target, a speed or a force");
    double position = 0;
    for (const Element& one : std::span(elements).first(family == coupling ? elements.size() : 1))
      position += one.frame.ratio * one.frame.position;
    const JointLaws<double> laws = family == plain ? no_laws : laws_of(entry, drive, position);
    const bool is_compelling = max_force == nullptr && laws.kp == 0 && laws.max_speed == forever;

    Batch batch =
        batch_of(joint_kind(family, drive, max_force != nullptr, is_compelling), laws, elements, model_);
    batch.name = names_[index], batch.origin = entry.origin.text(), batch.until = release_time(entry);
    batch.facts = {{"name", batch.name}, {"kind", entry["kind"].text}};
    if (family != coupling) {
      const Node* parent = entry.find("parent");
      batch.facts.insert(batch.facts.end(), {{"parent", parent != nullptr ? parent->text : "the world"},
                                             {"child", entry["child"].text},
                                             {"at", batch.middle}});
    }
    if (family == axial) batch.facts.emplace_back("axis", elements[0].frame.axis);
    for (const TermKind::Formula& formula : batch.kind->formulas) {
      batch.formulas.push_back(expression_of(entry[formula.key]));
      batch.facts.emplace_back(formula.key, batch.formulas.back().text());
    }
    if (max_force != nullptr && batch.formulas[1].is_constant() && batch.formulas[1](0) <= 0)
      max_force->fail("{} is out of range: it must be above 0, and holds in both directions",
                      max_force->shown());
    return batch;
  }

  void exclude(const Node& entry, const Element& element) {
    const Node* collide = entry.find("collide");
    const Index child = model_.rigids[element.rigids[0]].body, parent = model_.rigids[element.rigids[1]].body;
    if (child == parent || child < 0 || parent < 0) {
      IdleKeys().add(entry, {"collide"}).note("unless it joins two rigid bodies", site_.scene.notes);
    } else if (!(collide != nullptr ? collide->boolean() : release_time(entry) < forever)) {
      model_.contact.excluded.insert(std::minmax(child, parent));
    }
  }

  void plant(const Element& weld) {
    const Index child = model_.rigids[weld.rigids[0]].body, parent = model_.rigids[weld.rigids[1]].body;
    if (child >= 0 && parent >= 0 && (child == parent || model_.bodies[parent].is_planted))
      model_.bodies[child].is_planted = true;
  }

  void note_idle_keys(const Node& entry) const {
    IdleKeys idle;
    if (type_of(entry) == JointType::coupling) {
      idle.add(entry, {"parent", "child", "at", "axis", "collide", "position", "follows"});
    } else {
      idle.add(entry, {"of"});
    }
    const bool is_plain = !is_axial(entry) && type_of(entry) != JointType::coupling;
    if (is_plain) {
      idle.add(entry, {"axis", "position", "range", "stiffness", "rest", "damping", "friction", "armature",
                       "follows", "max_speed", "kp", "kd"});
    }
    idle.note("on a " + entry["kind"].text, site_.scene.notes);
    if (is_plain) return;
    Notes& notes = site_.scene.notes;
    if (entry["stiffness"].number() == 0) IdleKeys().add(entry, {"rest"}).note("without a stiffness", notes);
    if (entry.find("target") == nullptr) IdleKeys().add(entry, {"kp"}).note("without a target", notes);
    if (entry.find("target") == nullptr && entry.find("speed") == nullptr)
      IdleKeys().add(entry, {"kd", "max_speed"}).note("without a target or a speed", notes);
  }

  const Site& site_;
  Model& model_;
  const std::vector<Node>& entries_;
  std::vector<std::string> names_;
  std::vector<Element> elements_;  // for each entry; a coupling's is empty
};

void check_restitution(const Site& site) {
  const Model& model = site.scene.model;
  std::vector<bool> is_linked(model.bodies.size());
  for (const Batch& batch : model.batches) {
    for (std::size_t i = 0; batch.kind->articulates && i < batch.vertices.size(); ++i)
      is_linked[model.body_index_of(batch.vertices[i])] = true;
  }
  IdleKeys idle;
  for (std::size_t body = 0; body < is_linked.size() && std::ranges::count(is_linked, true) > 0; ++body) {
    if (model.bodies[body].restitution == 0) continue;
    const Node& key = (*site.bodies[body].node)["restitution"];
    if (is_linked[body])
      key.fail("a body with a joint cannot rebound so; hinge it by a fixture, or give it a soft pad");
    idle.add(key);
  }
  idle.note("against bodies that have joints", site.scene.notes);
}

void build_joints(const Site& site) {
  JointBuilder builder(site);
  builder.add_joints();
  builder.add_mounts();
  check_restitution(site);
}

// It lists the formulas and the outputs of all kinds of joint.
const TermKind& every_joint_kind() {
  static const TermKind kind = [] {
    TermKind all = joint_kind(JointKind::Family::axial, JointDrive::target, true);
    for (const JointDrive drive : {JointDrive::speed, JointDrive::force})
      all.formulas.push_back(joint_kind(JointKind::Family::axial, drive).formulas[0]);
    return all;
  }();
  return kind;
}

}  // namespace

scene::Feature joint_feature() { return {&every_joint_kind(), joint_keys, build_joints}; }

}  // namespace lissom
