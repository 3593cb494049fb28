// The instances of an Abaqus model, and what the names and numbers in its cards stand for.
#pragma once

#include "lissom/io/mesh/abaqus_mesh.hpp"

namespace lissom::mesh_io::abaqus {

using Cards = std::vector<const Card*>;

enum Kind : std::uint8_t { node, element };

/// What one name stands for: a node set, an element set and a surface may share it.
struct NamedSet {
  std::string name;                           ///< as first written
  std::array<std::vector<Index>, 2> members;  ///< by Kind: the draft's vertices and cells
  DraftGroup surface;                         ///< if it is one of faces or edges
  bool internal = false, in_surface = false;
};

/// The cells of one *ELEMENT card.
struct Block {
  const Card* card;
  Index begin, end;
};

/// An instance, or the model outside all instances. Each has its own numbers and names.
struct Scope {
  std::string name;
  Cards cards;
  Frame frame;
  std::array<Numbering, 2> numbers;  ///< by Kind
  std::array<Index, 2> first{};      ///< in the draft
  std::map<std::string, NamedSet> sets;
  std::vector<Block> blocks;

  NamedSet& set(const std::string& set_name) {
    return sets.try_emplace(lower_case(set_name), NamedSet{set_name}).first->second;
  }
};

/// Appends what a field stands for in a scope, and returns its set if it is one. Throws Defect.
using Resolve = std::function<NamedSet*(std::string_view, Kind, Scope&, std::vector<Index>&)>;

/// Gives the draft the ties and constraints of all scopes, and the names of all else that is not read.
void read_constraints(std::span<Scope> held_twists, const Resolve& resolve, Draft& draft);

}  // namespace lissom::mesh_io::abaqus
