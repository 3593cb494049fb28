#include "lissom/solve/sweep/layout.hpp"

#include "lissom/energy/laws.hpp"
#include "lissom/math/threads.hpp"
#include "lissom/solve/sweep/fans.hpp"

namespace lissom {
namespace {

// A vertex has one strip for each law, one for its damped tets, and one for each layer of its film.
constexpr int viscous_kind = int(law_count);
constexpr int kind_count = viscous_kind + 3;

Strip::Kind strip_kind(int kind) { return Strip::Kind(std::max(kind - viscous_kind, 0)); }

int kind_of(const Strip& strip) {
  if (strip.kind != Strip::Kind::tets) return viscous_kind + int(strip.kind);
  return strip.viscous ? viscous_kind : int(strip.law);
}

bool has_edge_weights(const Strip& strip) {
  return !strip.viscous && with_law(strip.law, [](auto law) { return is_laplacian<decltype(law)>; });
}

std::size_t packs_of(const Strip& strip) {
  if (strip.kind != Strip::Kind::tets) return FanPacks::shared + FanPacks::own * (strip.slots - 1);
  return 1 + Strip::moduli * (strip.uniform ? 1 : strip.slots) +
         std::size_t(has_edge_weights(strip) ? 2 : 7) * strip.slots;
}

class VertexStrips {
 public:
  VertexStrips(const Model& model, const Topology& topology, bool has_tets)
      : blocks_((model.rest.size() + block_length - 1) / block_length), ends_(model.rest.size()) {
    parallel_tasks(blocks_.size(), [&](std::size_t block) {
      StripMaker maker;
      std::vector<Index> tets;
      const Index end = std::min<Index>(model.vertex_count(), (block + 1) * block_length);
      for (auto vertex = Index(block * block_length); vertex < end; ++vertex) {
        ends_[vertex][0] = blocks_[block].size();
        for (int kind = 0; kind < kind_count; ++kind) {
          tets.clear();
          for (const Index tet : topology.tets_at[vertex]) {
            if (!has_tets || !model.is_swept(tet)) continue;
            const Material& material = model.material_of(tet);
            if (kind == viscous_kind ? material.damping > 0 : int(material.law) == kind) tets.push_back(tet);
          }
          maker.append(model, vertex, tets, blocks_[block]);
          if (kind > viscous_kind) append_fan(model, topology, vertex, strip_kind(kind), blocks_[block]);
          ends_[vertex][kind + 1] = blocks_[block].size();
        }
      }
      blocks_[block].shrink_to_fit();
    });
  }

  std::span<const Slot> operator()(Index vertex, int kind) const {
    if (vertex < 0) return {};
    const Slot* slots = blocks_[vertex / block_length].data();
    return {slots + ends_[vertex][kind], slots + ends_[vertex][kind + 1]};
  }

  std::array<std::size_t, kind_count> lengths(Index vertex) const {
    std::array<std::size_t, kind_count> result{};
    for (int kind = 0; kind < kind_count; ++kind) result[kind] = (*this)(vertex, kind).size();
    return result;
  }

 private:
  static constexpr std::size_t block_length = 512;
  std::vector<std::vector<Slot>> blocks_;
  std::vector<std::array<std::uint32_t, kind_count + 1>> ends_;
};

// Halves along the longest side again and again, so that a thread's share and a batch are both compact.
// Within a small piece, strips of like length go together, which saves padding.
void arrange(std::span<Index> vertices, const Field& rest, const VertexStrips& strips, std::size_t lanes) {
  if (vertices.size() <= std::max<std::size_t>(40 * lanes, 320)) {
    std::ranges::sort(vertices, {}, [&](Index vertex) { return std::pair(strips.lengths(vertex), -vertex); });
    std::ranges::reverse(vertices);
    return;
  }
  Bounds bounds;
  for (const Index vertex : vertices) bounds.include(rest[vertex]);
  const Vec3 size = bounds.size();
  const int axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
  const std::size_t half = vertices.size() / 2 / lanes * lanes;
  std::ranges::nth_element(vertices, vertices.begin() + half, {},
                           [&](Index vertex) { return std::pair(rest[vertex][axis], vertex); });
  arrange(vertices.first(half), rest, strips, lanes);
  arrange(vertices.subspan(half), rest, strips, lanes);
}

Moduli<double> moduli_in(const Strip& strip, const Material& material) {
  if (strip.viscous) return {material.damping, 0};
  const auto moduli = with_law(strip.law, [&](auto law) { return moduli_of<double>(law, material); });
  return {moduli.shear / 6, moduli.bulk / 6};
}

// Writes one lane of a strip. `coefficients` points at that lane of the strip's first pack.
template <class Real>
void write_coefficients(const Model& model, Index vertex, std::span<const Slot> slots, const Strip& strip,
                        int lanes, Real* coefficients) {
  const bool laplacian = has_edge_weights(strip);
  const std::size_t count = Strip::moduli, first_slot = 1 + count * (strip.uniform ? 1 : strip.slots);
  const auto at = [&](std::size_t slot, int index) -> Real& {
    return coefficients[(first_slot + slot * (laplacian ? 2 : 7) + index) * lanes];
  };
  std::array<std::size_t, 3> held{};  // the slots that brought in the triangle's corners
  std::vector<double> weights(slots.size(), 0.0);
  double rest_energy = 0;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    held = {slots[i].keep ? held[0] : held[1], held[2], i};
    if (slots[i].tet < 0) continue;
    const auto edge = [&](int corner) {
      return model.rest[slots[held[corner]].neighbour] - model.rest[vertex];
    };
    const Mat3 edges{edge(0), edge(1), edge(2)}, areas = cofactor(edges);
    const double scale = 1 / std::abs(determinant(edges));
    const Mat3 metric = (strip.viscous ? scale / 6 : scale) * (transposed(areas) * areas);
    const Moduli<double> moduli = moduli_in(strip, model.material_of(slots[i].tet));

    Real* const own_moduli = coefficients + (1 + (strip.uniform ? 0 : count * i)) * lanes;
    own_moduli[0] = Real(moduli.shear);
    own_moduli[lanes] = Real(moduli.bulk);
    at(i, 0) = Real(1 / determinant(edges));
    if (laplacian) {
      for (int corner = 0; corner < 3; ++corner) {
        const double weight = moduli.shear * dot(metric[corner], {1, 1, 1});
        weights[held[corner]] += weight;
        rest_energy += weight * squared_norm(edges[corner]) / 2;
      }
    } else {
      int index = 1;
      for (const double entry : {metric.x.x, metric.y.y, metric.z.z, metric.x.y, metric.x.z, metric.y.z}) {
        at(i, index++) = Real(entry);
      }
      rest_energy += 1.5 * moduli.shear / scale;
    }
  }
  for (std::size_t i = 0; laplacian && i < slots.size(); ++i) at(i, 1) = Real(weights[i]);
  coefficients[0] = Real(rest_energy);
}

bool has_one_material(const Model& model, std::span<const Slot> slots) {
  return std::ranges::all_of(slots, [&](const Slot& slot) {
    return slot.tet < 0 || model.tet_material[slot.tet] == model.tet_material[slots.back().tet];
  });
}

}  // namespace

Lists colour_classes(const Lists& neighbours) {
  std::vector<Index> colour(neighbours.size()), taken_by;
  for (Index vertex = 0; vertex < neighbours.size(); ++vertex) {
    for (const Index other : neighbours[vertex]) {
      if (other < vertex) taken_by[colour[other]] = vertex;
    }
    colour[vertex] =
        std::ranges::find_if(taken_by, [&](Index by) { return by != vertex; }) - taken_by.begin();
    if (colour[vertex] == Index(taken_by.size())) taken_by.push_back(-1);
  }
  return Lists::by_label(Index(taken_by.size()), colour);
}

template <class Real>
SweepLayout<Real>::SweepLayout(const Model& model, const Topology& topology, int lanes, bool has_tets)
    : lane_of(model.rest.size()) {
  const VertexStrips slots_of(model, topology, has_tets);
  const Lists colours = colour_classes(topology.neighbours);
  for (Index colour = 0; colour < colours.size(); ++colour) {
    vertex_in.insert(vertex_in.end(), colours[colour].begin(), colours[colour].end());
    arrange(std::span(vertex_in).last(colours[colour].size()), model.rest, slots_of, lanes);
    first_batch.push_back((vertex_in.size() + lanes - 1) / lanes);
    vertex_in.resize(first_batch.back() * lanes, -1);
  }
  for (Index lane = 0; lane < Index(vertex_in.size()); ++lane) {
    if (vertex_in[lane] >= 0) lane_of[vertex_in[lane]] = lane;
  }

  std::size_t slot_count = 0, pack_count = 0;
  for (std::size_t batch = 0; batch < batch_count(); ++batch) {
    for (int kind = 0; kind < kind_count; ++kind) {
      Strip strip{.first_slot = std::uint32_t(slot_count),
                  .first_coefficient = std::uint32_t(pack_count),
                  .law = Law(kind < viscous_kind ? kind : 0),
                  .viscous = kind == viscous_kind,
                  .uniform = true,
                  .kind = strip_kind(kind)};
      for (const Index vertex : std::span(vertex_in).subspan(batch * lanes, lanes)) {
        const std::span<const Slot> slots = slots_of(vertex, kind);
        strip.slots = std::max<std::uint32_t>(strip.slots, slots.size());
        if (strip.kind == Strip::Kind::tets) {
          strip.uniform = strip.uniform && has_one_material(model, slots);
        } else if (!slots.empty()) {
          strip.viscous = strip.viscous || model.body_of(vertex).film.damping > 0;
        }
      }
      if (strip.slots == 0) continue;
      strips.push_back(strip);
      slot_count += strip.slots;
      pack_count += packs_of(strip);
    }
    first_strip.push_back(std::uint32_t(strips.size()));
  }
  if (pack_count > std::numeric_limits<std::uint32_t>::max()) throw std::bad_alloc();

  neighbours.resize(slot_count * lanes);
  coefficients.resize(pack_count * lanes);
  parallel_for(vertex_in.size(), 256, [&](std::size_t own) {
    const std::size_t batch = own / lanes, lane = own % lanes;
    for (std::size_t index = first_strip[batch]; index < first_strip[batch + 1]; ++index) {
      const Strip& strip = strips[index];
      const std::span<const Slot> slots = slots_of(vertex_in[own], kind_of(strip));
      for (std::size_t i = 0; i < strip.slots; ++i) {
        neighbours[(strip.first_slot + i) * lanes + lane] =
            4 * (i < slots.size() ? lane_of[slots[i].neighbour] : own);
      }
      Real* const first = coefficients.data() + std::size_t(strip.first_coefficient) * lanes + lane;
      if (strip.kind == Strip::Kind::tets) {
        write_coefficients(model, vertex_in[own], slots, strip, lanes, first);
      } else {
        write_fan(model, vertex_in[own], slots, strip.kind, lanes, first);
      }
    }
  });
}

template struct SweepLayout<double>;
template struct SweepLayout<float>;

}  // namespace lissom
