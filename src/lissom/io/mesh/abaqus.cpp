// Abaqus input files: parts, their instances, sets and surfaces. Materials, steps and loads are only named.
#include <set>

#include "lissom/io/mesh/abaqus_scope.hpp"
#include "lissom/io/mesh/formats.hpp"
#include "lissom/io/mesh/limits.hpp"
#include "lissom/math/lists.hpp"

namespace lissom::mesh_io {
namespace abaqus {
namespace {

constexpr const char* kind_names[]{"node", "element"};

template <class Read>
void for_each_card(const Cards& cards, const Read& read) {
  for (const Card* card : cards) card->place.locate_defects([&] { read(*card); });
}

class AbaqusReader {
 public:
  explicit AbaqusReader(Draft& draft) : draft_(draft) {}

  void read(const std::vector<Card>& deck) {
    if (deck.empty())
      reject("it has no keyword such as *NODE, so it is not Abaqus's; AVS's .inp files are not read");
    for (const Card& card : deck) card.place.locate_defects([&] { file_card(card); });
    place_unused_parts();
    for (Scope& scope : scopes_) read_nodes(scope);
    for (Scope& scope : scopes_) read_elements(scope);
    // The model's own sets come last, as they refer to those of the instances.
    for (Scope& scope : std::span(scopes_).subspan(1)) read_sets(scope);
    read_sets(scopes_[0]);
    read_constraints(scopes_, std::bind_front(&AbaqusReader::resolve, this), draft_);
    make_groups();
  }

 private:
  void file_card(const Card& card) {
    if (is_one_of(card.keyword, {"ngen", "nfill", "ncopy", "nmap", "elgen", "elcopy"}))
      reject("*{} is not supported; export the mesh with every node and element written out", card.keyword);
    if (card.keyword == "part") {
      part_ = &parts_[lower_case(card.value("name"))];
    } else if (card.keyword == "instance") {
      add_instance(card.value("name"), lower_case(card.value("part")));
      scopes_.back().frame = instance_frame(card);
      in_instance_ = true;
    } else if (card.keyword == "endpart" || card.keyword == "endinstance") {
      part_ = nullptr;
      in_instance_ = false;
    } else {
      (part_ != nullptr ? *part_ : in_instance_ ? scopes_.back().cards : scopes_[0].cards).push_back(&card);
    }
  }

  void add_instance(const std::string& name, const std::string& part) {
    if (!parts_.contains(part)) reject("the part {} is not defined", shown(part));
    if (scopes_.size() > max_instances) reject("the instances are over the limit of {}", max_instances);
    if (!instances_.emplace(lower_case(name), scopes_.size()).second)
      reject("two instances are named {}", shown(name));
    scopes_.push_back({name, parts_[part]});
    used_parts_.insert(part);
  }

  void place_unused_parts() {
    const bool has_instances = !instances_.empty();
    for (const auto& [name, cards] : parts_) {
      if (!has_instances) add_instance(name, name);
      if (!used_parts_.contains(name))
        draft_.note("left out the part {}, which has no instance", shown(name));
    }
  }

  static void extend(std::vector<Index>& members, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) members.push_back(Index(i));
  }

  void read_nodes(Scope& scope) {
    scope.first[node] = Index(draft_.vertices.size());
    draft_.instances.push_back(scope.first[node]);
    Frame system;
    for_each_card(scope.cards, [&](const Card& card) {
      if (card.keyword == "system") system = system_frame(card);
      if (card.keyword != "node") return;
      const std::size_t begin = draft_.vertices.size();
      read_node_card(card, system, scope.frame, scope.numbers[node], draft_);
      if (card.has("nset"))
        extend(scope.set(card.value("nset")).members[node], begin, draft_.vertices.size());
    });
    scope.numbers[node].index("nodes");
  }

  void read_elements(Scope& scope) {
    scope.first[element] = Index(draft_.shapes.size());
    for_each_card(scope.cards, [&](const Card& card) {
      if (card.keyword != "element") return;
      const std::size_t begin = draft_.shapes.size();
      read_element_card(card, scope.numbers[node], scope.first[node], scope.numbers[element], draft_);
      scope.blocks.push_back({&card, Index(begin), Index(draft_.shapes.size())});
      if (card.has("elset"))
        extend(scope.set(card.value("elset")).members[element], begin, draft_.shapes.size());
    });
    scope.numbers[element].index("elements");
  }

  void read_sets(Scope& scope) {
    for_each_card(scope.cards, [&](const Card& card) {
      if (card.keyword == "nset" || card.keyword == "elset") read_set(card, scope);
    });
    for_each_card(scope.cards, [&](const Card& card) {
      if (card.keyword == "surface") read_surface(card, scope);
    });
  }

  Scope* find_instance(std::string_view name) {
    const auto found = instances_.find(lower_case(name));
    return found == instances_.end() ? nullptr : &scopes_[found->second];
  }

  // Appends what a field stands for: a number or a set, either of them perhaps after "instance.".
  NamedSet* resolve(std::string_view field, Kind kind, Scope& scope, std::vector<Index>& members) {
    if (const auto found = scope.sets.find(lower_case(field));
        found != scope.sets.end() && !is_number(field)) {
      draft_.count_members(found->second.members[kind].size());
      append(members, found->second.members[kind]);
      return &found->second;
    }
    if (const std::size_t dot = field.find('.'); dot != std::string_view::npos && &scope == scopes_.data()) {
      // Quotes around both names have lost their outer halves already.
      std::string instance(field.substr(0, dot)), rest(field.substr(dot + 1));
      std::erase(instance, '"');
      std::erase(rest, '"');
      if (Scope* inner = find_instance(instance)) return resolve(rest, kind, *inner, members);
    }
    if (!is_number(field))
      reject("the {} set {} is not defined before its use", kind_names[kind], shown(field));
    const Index position = scope.numbers[kind].find(to_integer(field));
    if (position < 0) ++undefined_members_;
    if (position >= 0) members.push_back(scope.first[kind] + position);
    return nullptr;
  }

  static bool is_number(std::string_view field) {
    return field.find_first_not_of("0123456789") == std::string_view::npos;
  }

  void generate(const Fields& fields, Kind kind, const Scope& scope, std::vector<Index>& members) {
    const std::int64_t first = to_integer(fields[0]),
                       last = fields.size() > 1 ? to_integer(fields[1]) : first;
    const std::int64_t step = fields.size() > 2 ? to_integer(fields[2]) : 1;
    if (step < 1 || last < first)
      reject("GENERATE cannot go from {} to {} in steps of {}", first, last, step);
    // Whichever is shorter is walked: the range, or the numbers that exist.
    const Numbering& numbers = scope.numbers[kind];
    const std::int64_t length = std::min<std::int64_t>((last - first) / step + 1, numbers.size());
    draft_.count_members(length);
    for (Index k = 0; k < length; ++k) {
      const std::int64_t number = length == numbers.size() ? numbers[k] : first + k * step;
      const Index position = numbers.find(number);
      if (position >= 0 && number >= first && number <= last && (number - first) % step == 0)
        members.push_back(scope.first[kind] + position);
    }
  }

  void read_set(const Card& card, Scope& scope) {
    const Kind kind = card.keyword == "nset" ? node : element;
    Scope* source = card.has("instance") ? find_instance(card.value("instance")) : &scope;
    if (source == nullptr) reject("the instance {} is not defined", shown(card.value("instance")));
    std::vector<Index> members, cells;
    if (kind == node && card.has("elset")) resolve(card.value("elset"), element, *source, cells);
    for (const Index cell : cells) append(members, draft_.corners(cell));
    const bool generates = card.has("generate");
    card.for_each_line([&](const Fields& fields, bool) {
      if (generates) return generate(fields, kind, *source, members);
      for (const std::string_view field : fields) {
        if (!field.empty()) resolve(field, kind, *source, members);
      }
    });
    keep_distinct(members);
    NamedSet& set = scope.set(card.value(card.keyword));
    append(set.members[kind], members);
    set.internal = card.has("internal");
  }

  void read_surface(const Card& card, Scope& scope) {
    const std::string type = card.has("type") ? lower_case(card.value("type")) : "element";
    if ((type != "element" && type != "node") || card.has("combine") || card.has("crop")) {
      draft_.pass_over(
          fmt::format("the surface {} (not a list of faces or nodes)", shown(card.value("name"))));
      return;
    }
    NamedSet& surface = scope.set(card.value("name"));
    card.for_each_line([&](const Fields& fields, bool) {
      std::vector<Index> members;
      if (NamedSet* used = resolve(fields[0], type == "node" ? node : element, scope, members))
        used->in_surface = true;
      if (type == "node") return append(surface.members[node], members);
      if (fields.size() == 1) surface.surface.outer_faces_only = true;
      const std::string_view side = fields.size() > 1 ? fields[1] : "";
      for (const Index cell : members) {
        if (add_faces(cell, side, surface.surface, draft_)) continue;
        draft_.pass_over(fmt::format("the side {} of the surface {}", shown(side), shown(surface.name)));
        break;
      }
    });
  }

  // A set keeps its plain name unless another scope has one of that name too.
  void make_groups() {
    std::map<std::string, int> uses;
    for (const Scope& scope : scopes_) {
      for (const auto& [key, set] : scope.sets) ++uses[key];
    }
    for (Scope& scope : scopes_) {
      for (auto& [key, set] : scope.sets) {
        if (set.internal && set.in_surface) continue;
        DraftGroup& group =
            draft_.group(uses[key] > 1 && !scope.name.empty() ? scope.name + '.' + set.name : set.name);
        group = std::move(set.surface);
        group.vertices = std::move(set.members[node]);
        group.cells.insert(group.cells.begin(), set.members[element].begin(), set.members[element].end());
      }
    }
    if (undefined_members_ == 0) return;
    draft_.note("left out {} that the file does not define",
                counted(undefined_members_, "member of a set", "members of sets"));
  }

  Draft& draft_;
  std::vector<Scope> scopes_{1};  // the model, then its instances
  std::map<std::string, Cards> parts_;
  std::map<std::string, std::size_t> instances_;
  std::set<std::string> used_parts_;
  Cards* part_ = nullptr;  // being defined
  bool in_instance_ = false;
  std::int64_t undefined_members_ = 0;
};

}  // namespace
}  // namespace abaqus

void read_abaqus(Scanner& file, Draft& draft) { abaqus::AbaqusReader(draft).read(read_deck(file)); }

}  // namespace lissom::mesh_io
