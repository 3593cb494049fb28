// What an Abaqus model holds beside its mesh.
#include <set>

#include "lissom/io/mesh/abaqus_keywords.hpp"
#include "lissom/io/mesh/abaqus_scope.hpp"

namespace lissom::mesh_io::abaqus {
namespace {

class ConstraintReader {
 public:
  ConstraintReader(const Resolve& resolve, Draft& draft)
      : resolve_(resolve), draft_(draft), dimension_(draft.dimension()), has_section_(draft.shapes.size()) {}

  void read_card(const Card& card, Scope& scope) {
    if (is_mesh_card(card)) return;
    if (is_section_card(card)) {
      for (const Index cell : members(card.parameters.at("elset"), element, scope)) has_section_[cell] = true;
    }
    const char* remedy = remedy_for_keyword(card);
    if (remedy == nullptr) return draft_.pass_over(name_of(card));
    if (card.keyword == "rigidbody") return read_rigid_body(card, scope, remedy);
    if (!read_ties(card, scope)) draft_.constraints.push_back({card.place, name_of(card), remedy});
  }

  // Call it once every section is read.
  void read_block(const Block& block) {
    if (block.begin == block.end) return;
    const std::string& type = block.card->value("type");
    const std::string name = fmt::format("the {} elements", as_utf8(type.substr(0, 20)));
    if (dimension_of(draft_.shapes[block.begin]) == dimension_) {
      if (const char* special = special_element(lower_case(type)))
        draft_.pass_over(fmt::format("the {} of {}", special, name));
      return;
    }
    const SlenderKind kind = slender_kind(lower_case(type));
    Constraint constraint{block.card->place, name, kind.remedy};
    bool is_anywhere = kind.is_link;
    for (Index cell = block.begin; cell < block.end; ++cell) {
      if (kind.needs_section && !has_section_[cell]) continue;
      is_anywhere = is_anywhere || draft_.corners(cell).empty();
      append(constraint.vertices, draft_.corners(cell));
    }
    if (is_anywhere) constraint.vertices.clear();
    if (!is_anywhere && constraint.vertices.empty()) return draft_.pass_over(name);
    draft_.constraints.push_back(std::move(constraint));
  }

 private:
  // As the file first spells it.
  const std::string& name_of(const Card& card) {
    const auto [entry, is_new] = names_.try_emplace(card.keyword);
    const std::string_view line = card.place.rest();
    if (is_new) entry->second = as_utf8(trimmed(line.substr(0, std::min<std::size_t>(line.find(','), 40))));
    return entry->second;
  }

  // A name that is not known, such as that of an analytical surface, stands for nothing.
  NamedSet* find(std::string_view field, Kind kind, Scope& scope, std::vector<Index>& found) const {
    try {
      return resolve_(field, kind, scope, found);
    } catch (const Defect&) {
      return nullptr;
    }
  }

  std::vector<Index> members(std::string_view field, Kind kind, Scope& scope) const {
    std::vector<Index> found;
    find(field, kind, scope, found);
    return found;
  }

  DraftGroup surface(std::string_view field, Scope& scope) const {
    DraftGroup side;
    const NamedSet* set = find(field, node, scope, side.vertices);
    if (set == nullptr || set->surface.cells.empty()) return side;
    draft_.count_members(set->surface.cells.size());
    return {.cells = set->surface.cells};
  }

  // Returns whether the card is all ties.
  bool read_ties(const Card& card, Scope& scope) {
    const bool of_nodes = card.keyword == "mpc";
    if (!of_nodes && card.keyword != "tie" && card.keyword != "contactpair") return false;
    bool is_whole = !card.has("cyclicsymmetry") && !card.has("user");
    card.for_each_line([&](const Fields& fields, bool) {
      // A pin between shells would be a hinge.
      const std::string kind = of_nodes ? lower_case(fields[0]) : "tie";
      is_whole = is_whole && fields.size() >= (of_nodes ? 3 : 2) &&
                 (kind == "tie" || (kind == "pin" && dimension_ == 3));
      if (!is_whole) return;
      const auto side = [&](int k) {
        return of_nodes ? DraftGroup{.vertices = members(fields[k + 1], node, scope)}
                        : surface(fields[k], scope);
      };
      Tie tie{card.place, name_of(card), side(0), side(1)};
      if (card.has("positiontolerance")) tie.tolerance = to_real(card.value("positiontolerance"));
      if (card.has("tiednset")) keep_tied_nodes(members(card.value("tiednset"), node, scope), tie);
      draft_.ties.push_back(std::move(tie));
    });
    return is_whole;
  }

  // These are tied however far they lie from the main surface.
  void keep_tied_nodes(const std::vector<Index>& tied, Tie& tie) const {
    std::vector<Index> nodes = tie.secondary.vertices;
    for (const Index cell : tie.secondary.cells) append(nodes, draft_.corners(cell));
    const std::set<Index> listed(tied.begin(), tied.end());
    std::erase_if(nodes, [&](Index one) { return !listed.contains(one); });
    tie.secondary = {.vertices = std::move(nodes)};
    tie.tolerance = Bounds::far;
  }

  // A rigid tool beside the mesh does not constrain it.
  void read_rigid_body(const Card& card, Scope& scope, const char* remedy) {
    Constraint constraint{card.place, name_of(card), remedy};
    for (const auto& [parameter, value] : card.parameters) {
      if (parameter == "pinnset" || parameter == "tienset") find(value, node, scope, constraint.vertices);
      if (parameter != "elset") continue;
      for (const Index cell : members(value, element, scope))
        append(constraint.vertices, draft_.corners(cell));
    }
    if (constraint.vertices.empty()) return draft_.pass_over(constraint.name);
    draft_.constraints.push_back(std::move(constraint));
  }

  const Resolve& resolve_;
  Draft& draft_;
  int dimension_;
  std::vector<bool> has_section_;  // by cell
  std::map<std::string, std::string> names_;
};

}  // namespace

void read_constraints(std::span<Scope> held_twists, const Resolve& resolve, Draft& draft) {
  ConstraintReader reader(resolve, draft);
  // The instances come first, as they do in the file.
  for (std::size_t i = 1; i <= held_twists.size(); ++i) {
    Scope& scope = held_twists[i % held_twists.size()];
    for (const Card* card : scope.cards) card->place.locate_defects([&] { reader.read_card(*card, scope); });
  }
  for (const Scope& scope : held_twists) {
    for (const Block& block : scope.blocks) reader.read_block(block);
  }
}

}  // namespace lissom::mesh_io::abaqus
