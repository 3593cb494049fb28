#include "lissom/solve/constraint_map.hpp"

#include <atomic>

#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

// The blocks of one constraint, while they are being added up.
class NodeBlocks {
 public:
  void add(Index node, Index vertex, double weight, const Mat3& turn) {
    if (weight == 0) return;
    const auto same = std::ranges::find(sums_, node, &Sum::node);
    if (same == sums_.end()) return sums_.push_back({node, vertex, weight * turn});
    same->block += weight * turn;
  }

  // Appends an entry for each node, and the blocks of those that are left without a weight.
  void drain(std::vector<ConstraintMap::Entry>& entries, std::vector<Mat3>& blocks) {
    order_.resize(sums_.size());
    for (const Sum& sum : sums_)
      order_[std::ranges::count_if(sums_, [&](const Sum& other) { return other.node < sum.node; })] = &sum;
    for (const Sum* sum : order_) {
      const Mat3& block = sum->block;
      const double weight = squared_norm(block - Mat3::diagonal(block.x.x)) == 0 ? block.x.x : 0;
      entries.push_back({sum->node, sum->vertex, nullptr, weight});
      if (weight == 0) blocks.push_back(block);
    }
    sums_.clear();
  }

 private:
  struct Sum {
    Index node, vertex;
    Mat3 block;
  };
  std::vector<Sum> sums_;
  std::vector<const Sum*> order_;
};

// For each node, those of the chosen constraints that it moves, ascending.
template <class Choice>
Lists constraints_by_node(const ConstraintMap& map, Index nodes, std::size_t count, const Choice& is_chosen) {
  std::vector<Index> chosen(count + 1);
  Index* end = chosen.data();
  for (std::size_t i = 0; i < count; ++i) {
    *end = Index(i);
    end += int(is_chosen(i));
  }
  return Lists::collect(nodes, [&](const auto& add) {
    for (const Index constraint : std::span(chosen.data(), end)) {
      for (const ConstraintMap::Entry& entry : map[constraint]) add(entry.node, constraint);
    }
  });
}

}  // namespace

void ConstraintMap::reset(std::span<const Constraint> constraints, const DofMap& dofs,
                          const CoarseSpace* coarse, const ContactNodes* own_nodes,
                          const std::function<Mat3(Index)>& turn_of) {
  // `carrier` is null for a plain weight.
  const auto add_vertex = [&](Index moved, double weight, const Mat3* carrier, NodeBlocks& blocks) {
    dofs.for_unknowns(moved, [&](Index vertex, const Vec3& shares) {
      const Mat3 whole = turn_of(vertex);
      Mat3 turn{times(shares, whole.x), times(shares, whole.y), times(shares, whole.z)};
      if (squared_norm(turn) == 0) return;
      if (carrier != nullptr) turn = *carrier * turn;
      if (coarse == nullptr) return blocks.add(vertex, vertex, weight, turn);
      if (const Index own = own_nodes->node_of(vertex); own >= 0)
        return blocks.add(own, vertex, weight, turn);
      const std::array<double, 8> weights = coarse->weights_of(vertex);
      for (int corner = 0; corner < 8; ++corner)
        blocks.add(coarse->nodes_of(vertex)[corner], vertex, weight * weights[corner], turn);
    });
  };
  const auto add_vertices = [&](const Constraint& constraint, NodeBlocks& blocks) {
    for (int i = 0; i < constraint.count; ++i) {
      if (constraint.has_lever) {
        const Mat3 carrier = constraint.carrier(i);
        add_vertex(constraint.vertices[i], 1, &carrier, blocks);
      } else {
        add_vertex(constraint.vertices[i], constraint.weights[i], nullptr, blocks);
      }
    }
    if (constraint.rows == nullptr) return;
    for (const auto& [vertex, slopes] : constraint.rows->ends) add_vertex(vertex, 1, &slopes, blocks);
  };
  chunks_.resize((constraints.size() + chunk_size - 1) / chunk_size);
  parallel_for(chunks_.size(), 2, [&](std::size_t index) {
    Chunk& chunk = chunks_[index];
    chunk.entries.clear();
    chunk.blocks.clear();
    NodeBlocks blocks;
    for (std::size_t k = 0; k < std::min(chunk_size, constraints.size() - index * chunk_size); ++k) {
      const Constraint& constraint = constraints[index * chunk_size + k];
      chunk.is_near[k] = constraint.is_near_at({}, tuning::planned_ranges);
      add_vertices(constraint, blocks);
      blocks.drain(chunk.entries, chunk.blocks);
      chunk.first[k + 1] = Index(chunk.entries.size());
    }
    for (const Mat3* block = chunk.blocks.data(); Entry & entry : chunk.entries) {
      if (entry.weight == 0) entry.block = block++;
    }
  });
}

Lists ConstraintMap::widen(const Lists& pattern, std::span<const Response> responses) const {
  const Lists constraints_at =
      constraints_by_node(*this, pattern.size(), responses.size(), [&](std::size_t i) {
        return chunks_[i / chunk_size].is_near[i % chunk_size] | (trace(responses[i].hessian) != 0);
      });
  Lists wide;
  wide.items.reserve(2 * pattern.items.size());
  std::vector<Index> seen_in(pattern.size(), -1), added(pattern.size() + 1);
  for (Index node = 0; node < pattern.size(); ++node) {
    const std::span<const Index> own = pattern[node];
    for (const Index other : own) seen_in[other] = node;
    auto end = added.begin();
    for (const Index constraint : constraints_at[node]) {
      for (const Entry& entry : (*this)[constraint]) {
        *end = entry.node;
        end += int(std::exchange(seen_in[entry.node], node) != node);
      }
    }
    std::sort(added.begin(), end);
    wide.items.resize(wide.items.size() + own.size() + (end - added.begin()));
    std::merge(own.begin(), own.end(), added.begin(), end, wide.items.begin() + wide.first.back());
    wide.end_list();
  }
  return wide;
}

bool ConstraintMap::add_hessians(std::span<const Response> responses, BlockMatrix& matrix) const {
  const Lists constraints_at =
      constraints_by_node(*this, matrix.size(), responses.size(),
                          [&](std::size_t i) { return trace(responses[i].hessian) != 0; });
  std::atomic<bool> fits = true;
  parallel_ranges(matrix.size(), responses.size() < 64 ? matrix.size() : 64,
                  [&](std::size_t begin, std::size_t end) {
                    std::vector<std::ptrdiff_t> place_of(
                        matrix.size(), -1);  // among all blocks, so an earlier row's is too low
                    for (auto node = Index(begin); node < Index(end) && fits; ++node) {
                      if (constraints_at[node].empty()) continue;
                      const auto first = std::ptrdiff_t(matrix.pattern().first[node]);
                      for (std::ptrdiff_t place = first; const Index column : matrix.pattern()[node])
                        place_of[column] = place++;
                      Mat3* const blocks = matrix.row(0);
                      for (const Index constraint : constraints_at[node]) {
                        const std::span<const Entry> entries = (*this)[constraint];
                        const Entry* row = entries.data();
                        bool is_scalar = true, is_within = true;
                        for (const Entry& entry : entries) {
                          row += int(entry.node < node);
                          is_scalar &= entry.block == nullptr;
                          is_within &= place_of[entry.node] >= first;
                        }
                        if (!is_within) return fits.store(false);
                        const Mat3& hessian = responses[constraint].hessian;
                        if (is_scalar) {
                          const Mat3 left = row->weight * hessian;
                          for (const Entry column : entries)
                            blocks[place_of[column.node]] += column.weight * left;
                          continue;
                        }
                        const auto block_of = [](const Entry& entry) {
                          return entry.block != nullptr ? *entry.block : Mat3::diagonal(entry.weight);
                        };
                        const Mat3 left = transposed(block_of(*row)) * hessian;
                        for (const Entry& column : entries)
                          blocks[place_of[column.node]] += left * block_of(column);
                      }
                    }
                  });
  return fits;
}

}  // namespace lissom
