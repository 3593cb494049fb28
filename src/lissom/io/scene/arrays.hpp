// Arrays in a scene: meshes and selections given in place, and values for each element, vertex or step.
#pragma once

#include "lissom/io/scene/keys.hpp"

namespace lissom::scene {

Node make_array(Numbers numbers, Origin origin = {});

/// Where the key wants a list, makes one of an array: of its rows, or for formulas of its columns. A column
/// of NaN is a null. An array that the key takes whole stays.
void unpack_array(Node& node, const Key& key);

/// Makes an array of a list of numbers, or of a list of such lists. Throws InputError for anything else.
void pack_array(Node& node);

/// What a formula's array means at the start: a motion is at zero, a load has its first step's value
/// throughout that step, and a velocity's rows begin there.
enum class ArrayStart : std::uint8_t { zero, held, first_row };

/// Gives each array that stands for a formula the text of a table. A row is the value at its step's end, or a
/// fixture's velocity during it.
void tabulate_arrays(Node& node, double dt, int steps, ArrayStart start = ArrayStart::zero);

/// Throws InputError unless a checked array has so many rows. `each` is as in "tet of body 'beam'".
void expect_rows(const Node& node, std::size_t rows, std::string_view each);

/// The rows of a checked array of three columns.
Field points_of(const Node& node);

/// The values of a checked array. Throws InputError unless each is a whole number from 0 to below `count`.
std::vector<Index> indices_of(const Node& node, std::size_t count);

}  // namespace lissom::scene
