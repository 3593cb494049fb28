#pragma once

#include "lissom/io/scene/document.hpp"
#include "lissom/model/expression.hpp"

namespace lissom::scene {

/// Checks a scene against the table of keys, and throws InputError at its first fault. Afterwards every node
/// has its path, every default is there, shorthands are written out and choices are in lower case.
void check_document(Node& root);

/// Checks a part of it to which entries have been added. Those that are marked as defaults may have any name.
void check_again(Node& node, const Key& key);

/// The value of a key that takes a number or a formula in t. Throws InputError.
Expression expression_of(const Node& node);

}  // namespace lissom::scene
