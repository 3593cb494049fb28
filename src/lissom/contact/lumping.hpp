#pragma once

#include <span>

#include "lissom/energy/link.hpp"

namespace lissom {

/// Lumps contacts that are nearly the same into one link of their summed strength. Where two layers lie mesh
/// on mesh, dozens of pairs meet at each vertex, and a minimiser need not solve for each.
///
/// `loose_forces` gets what makes the lumps' forces add up to the links' own, so a balance is kept exactly.
/// Both lists are left empty if that would not halve the links.
void lump_links(std::span<const Link> links, Index vertex_count, std::vector<Link>& lumps,
                std::vector<std::pair<Index, Vec3>>& loose_forces);

}  // namespace lissom
