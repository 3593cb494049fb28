#include "lissom/learned/cell_graph.hpp"

#include "lissom/contact/contact.hpp"
#include "lissom/learned/rest_shape.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

constexpr double least_size = 1e-30;

// Fills a row from the left. Numbers are clipped, so that no state is far outside what was trained on.
class Writer {
 public:
  explicit Writer(float* row, const Mat3& frame = Mat3::identity(), double most = 10)
      : place_(row), to_frame_(transposed(frame)), most_(most) {}

  Writer& operator<<(double value) {
    *place_++ = float(std::min(std::max(value, -most_), most_));
    return *this;
  }
  Writer& operator<<(const Vec3& vector) {
    const Vec3 local = to_frame_ * vector;
    return *this << local.x << local.y << local.z;
  }
  Writer& add(const Modes& modes, double scale = 1) {
    for (const Vec3& mode : modes) *this << scale * mode;
    return *this;
  }
  Writer& repeat(const float* values, int count) {
    place_ = std::copy_n(values, count, place_);
    return *this;
  }

 private:
  float* place_;
  Mat3 to_frame_;
  double most_;
};

double mean_product(const std::vector<Modes>& a, const std::vector<Modes>& b, IndexRange cells) {
  double sum = 0;
  for (Index cell = cells.begin; cell < cells.end && !a.empty(); ++cell) {
    for (int k = 0; k < 7; ++k) sum += dot(a[cell][k], b[cell][k]);
  }
  return sum / (Features::modes * double(cells.size()));
}

double size_of(const std::vector<Modes>& modes, IndexRange cells) {
  return std::max(std::sqrt(mean_product(modes, modes, cells)), least_size);
}

Modes operator-(Modes modes, const Modes& other) {
  for (int k = 0; k < 7; ++k) modes[k] -= other[k];
  return modes;
}

double ratio_of(double part, double whole) { return whole != 0 ? std::clamp(part / whole, -3.0, 3.0) : 0; }

// Three corners of the first cell that is pinned, or else of the first.
Mat3 reference_frame(const Carrier& carrier, const Field& free, const Field& start) {
  const auto pinned = std::ranges::find_if(carrier.cells, [&](const Carrier::Cell& cell) {
    return free[carrier.corners.begin + cell.corners[0]] == Vec3();
  });
  const auto& corners = (pinned != carrier.cells.end() ? *pinned : carrier.cells[0]).corners;
  const Vec3* const first = &start[carrier.corners.begin];
  return frame_from(first[corners[1]] - first[corners[0]], first[corners[2]] - first[corners[0]]);
}

}  // namespace

Mat3 cell_frame(const Modes& modes, const Mat3& reference) {
  const Mat3 deformation{modes[0], modes[1], modes[2]};
  if (determinant(deformation) > 1e-3 * std::pow(squared_norm(deformation), 1.5))
    return nearest_rotation(deformation);
  Singular parts = singular_values(deformation);
  if (const double tiny = 1e-4 * std::max(parts.values.x, 1.0); parts.values.y + parts.values.z <= tiny)
    parts = singular_values(deformation + tiny * reference);
  return parts.left * transposed(parts.right);
}

CellGraph::CellGraph(const Potential& potential) : potential_(potential) {
  const Model& model = potential.model();
  for (const Carrier& carrier : model.carriers) {
    link_cells(carrier, cell_count());
    add_triangle_tokens(model, carrier, cell_count(), features_.triangles);
    std::ranges::copy(fills_of(model, carrier), std::back_inserter(fills_));
    first_cell_.push_back(Index(fills_.size()));
    features_.bodies.resize(fills_.size(), Index(materials_.size()));
    Material& mean = materials_.emplace_back();
    for (const Carrier::Cell& cell : carrier.cells) {
      for (const auto constant : {&Material::mu, &Material::lam, &Material::density, &Material::damping})
        mean.*constant +=
            model.material_of(carrier.tets.begin + cell.tet).*constant / double(carrier.cells.size());
    }
  }
  features_.nodes.resize(fills_.size());
  features_.bases.resize(fills_.size());
  features_.conditions.resize(materials_.size());
  frames_.resize(fills_.size());
  centres_.resize(fills_.size());
  sizes_.resize(materials_.size());
}

void CellGraph::link_cells(const Carrier& carrier, Index first) {
  for (const Carrier::Cell& cell : carrier.cells) {
    for (int i = 0; i < 27; ++i) {
      const Index other = cell_at(
          carrier, {cell.place[0] + i / 9 - 1, cell.place[1] + i / 3 % 3 - 1, cell.place[2] + i % 3 - 1});
      if (other >= 0) neighbours_.items.push_back(first + other);
    }
    neighbours_.end_list();
  }
}

std::vector<Modes> CellGraph::modes_of_all(const Field& values) const {
  std::vector<Modes> modes(cell_count());
  parallel_for(modes.size(), 512, [&](std::size_t cell) {
    const Index index = features_.bodies[cell];
    const Carrier& carrier = potential_.model().carriers[index];
    modes[cell] = modes_of(carrier, carrier.cells[cell - first_cell_[index]], values);
  });
  return modes;
}

void CellGraph::observe_carrier(std::size_t index, const Field& position, const Descent& descent) {
  const Model& model = potential_.model();
  const Carrier& carrier = model.carriers[index];
  const InertiaTerm& inertia = potential_.inertia;
  const IndexRange cells = cells_of(index);
  const bool has_history = !descent.last_update.empty();
  const double size = sizes_[index] = size_of(descent.direction, cells);
  const double last_size = size_of(descent.last_direction, cells),
               update_size = size_of(descent.last_update, cells);
  const Mat3 reference = reference_frame(carrier, inertia.free, potential_.start());
  parallel_for(cells.size(), 64, [&](std::size_t own) {
    const Carrier::Cell& shape = carrier.cells[own];
    const std::size_t cell = cells.begin + own;
    const Modes &modes = modes_[cell], last = has_history ? descent.last_direction[cell] : Modes(),
                update = has_history ? descent.last_update[cell] : Modes();
    frames_[cell] = cell_frame(modes, reference);
    Writer node(features_.nodes[cell], frames_[cell]);
    node.add(modes)
        .add(modes_of(carrier, shape, inertia.target) - modes)
        .add(modes - modes_of(carrier, shape, potential_.start()));
    node.add(descent.direction[cell], 1 / size).add(last, 1 / size).add(update, 1 / update_size);
    for (int face = 0; face < 6; ++face) node << double(shape.exposed >> face & 1);
    centres_[cell] = {};
    for (const Index corner : shape.corners) {
      node << 1 - dot(inertia.free[carrier.corners.begin + corner], {1, 1, 1}) / 3;
      centres_[cell] += 0.125 * position[carrier.corners.begin + corner];
    }
    node << std::max(std::log(size), -15.0) / 5 << double(has_history) << std::min(fills_[cell], 2.0);
    Writer(features_.bases[cell], frames_[cell], 1e3)
        .add(descent.direction[cell], 1 / size)
        .add(update, 1 / size)
        .add(last, 1 / size);
  });

  const Material& material = materials_[index];
  const double spacing = carrier.spacing(), rate = potential_.inverse_dt();
  const Descent::Products& products = descent.products[index];
  const auto log_ratio = [&](double other) {
    return has_history ? std::clamp(std::log(other / size), -4.0, 4.0) : 0;
  };
  // The first number is the stiffest contact's, which `observe_contacts` raises.
  Writer(features_.conditions[index])
      << 0 << model.contact.damping << model.bodies[carrier.body].friction.value_or(model.contact.friction)
      << std::log1p(material.lam / material.mu)
      << std::log(material.density * std::pow(spacing * rate, 2) / material.mu + 1e-5) / 3
      << (rate > 0 ? std::log1p(norm(model.gravity) / (rate * rate * spacing)) : 0)
      << std::log1p(material.damping * rate / (2 * material.mu)) << std::log(carrier.cell_size.x / spacing)
      << std::log(carrier.cell_size.y / spacing)
      << double(carrier.options.energy == CarrierOptions::Energy::tets)
      << ratio_of(products.p_inertia_p, -products.p_g) << log_ratio(update_size) << log_ratio(last_size)
      << mean_product(descent.last_direction, descent.direction, cells) / (size * last_size)
      << ratio_of(products.s_g, products.s_y) << ratio_of(-products.p_y, products.s_y)
      << 1.0 / (1 + std::min(descent.queries, 7));
}

// An active pair gives a token to each carried side, in the cell of the vertex that bears the most of it.
std::vector<CellGraph::WorldEdge> CellGraph::observe_contacts(const Field& position) {
  Tokens& tokens = features_.contacts;
  tokens = {Table(tokens.rows.width)};
  const Contact* const contact = contact_of(potential_.filter());
  if (contact == nullptr || contact->active_pairs().empty()) return {};
  const Model& model = potential_.model();
  const ContactSurface& surface = contact->surface();
  Table rows(tokens.rows.width);
  std::vector<std::tuple<Index, double, std::size_t>> order;
  std::vector<WorldEdge> world;
  for (std::size_t i = 0; i < contact->active_pairs().size(); ++i) {
    const auto& [pair, apart] = contact->active_pairs()[i];
    const Constraint& constraint = contact->constraints()[i];
    const std::array<Index, 2> objects = objects_of(surface, pair);
    const double range = constraint.barrier.range, gap = constraint.gap_at(constraint.offset_at(position)),
                 closing = -dot(constraint.normal,
                                constraint.offset_at(position) - constraint.offset_at(potential_.start()));
    std::array<Index, 2> owners{-1, -1};
    std::array<double, 2> stiffness{};
    for (int side = 0; side < 2; ++side) {
      const double sign = 1 - 2 * side;
      Vec3 place;
      Index heaviest = -1;
      for (int k = 0; k < constraint.count; ++k) {
        if (sign * constraint.weights[k] <= 0) continue;
        place += sign * constraint.weights[k] * position[constraint.vertices[k]];
        if (heaviest < 0 || sign * constraint.weights[k] > sign * constraint.weights[heaviest] + 1e-6)
          heaviest = k;
      }
      const Index index = heaviest < 0 ? -1 : potential_.topology().carrier_of[constraint.vertices[heaviest]];
      if (index < 0) continue;
      const Carrier& carrier = model.carriers[index];
      const Index vertex = constraint.vertices[heaviest];
      // Under the voxel law a face is a sample and its corners, and the sample comes first.
      const Index embedded_vertex =
          carrier.corners.contains(vertex) ? surface.vertex_of[pair.points[1]] : vertex;
      const Index cell = owners[side] = first_cell_[index] + carrier.site_of(embedded_vertex).cell;
      const double spacing = carrier.spacing();
      const ContactSurface::Object& partner = surface.objects[objects[1 - side]];
      const bool is_wall = pair.kind == Pair::Kind::vertex_wall, is_body = partner.body >= 0;
      stiffness[side] = std::log1p(constraint.barrier.force / (range * materials_[index].young() * spacing));
      order.emplace_back(cell, gap / range, rows.size());
      rows.resize(order.size());
      const Vec3 offset = (place - centres_[cell]) / spacing, normal = sign * constraint.normal;
      Writer(rows[order.size() - 1], frames_[cell])
          << offset << offset - apart.gap / spacing * normal << normal << gap / range << closing / range
          << (is_wall || is_body ? 1
              : partner.is_round ? partner.radius / range
                                 : 10)
          << stiffness[side] << constraint.barrier.damping << contact->scales().friction_of(pair)
          << double(is_wall) << double(!is_wall && !is_body) << double(is_body)
          << double(objects[0] == objects[1]);
      features_.conditions[index][0] = std::max(features_.conditions[index][0], float(stiffness[side]));
    }
    for (int side = 0;
         side < 2 && std::min(owners[0], owners[1]) >= 0 && model.contact.law == ContactLaw::coupled; ++side)
      world.push_back({owners[side], gap, owners[1 - side], stiffness[side]});
  }
  std::ranges::sort(order);
  for (std::size_t i = 0; i < order.size(); ++i) {
    const auto& [cell, gap, row] = order[i];
    if (i >= Features::most_contacts && std::get<0>(order[i - Features::most_contacts]) == cell) continue;
    tokens.cells.push_back(cell);
    tokens.rows.values.insert(tokens.rows.values.end(), rows[row], rows[row] + rows.width);
  }
  return world;
}

void CellGraph::observe_edges(std::vector<WorldEdge> world, int most) {
  std::ranges::sort(world);
  std::vector<Index>& senders = features_.senders;
  std::vector<double> stiffness;  // negative for an edge of the grid
  senders.clear();
  features_.edges.cells.clear();
  auto next = world.begin();
  for (Index cell = 0; cell < cell_count(); ++cell) {
    senders.insert(senders.end(), neighbours_[cell].begin(), neighbours_[cell].end());
    const auto own = std::ptrdiff_t(senders.size());
    stiffness.resize(own, -1);
    for (; next != world.end() && next->receiver == cell; ++next) {
      if (std::ssize(senders) - own == most ||
          std::count(senders.begin() + own, senders.end(), next->sender) > 0)
        continue;
      senders.push_back(next->sender);
      stiffness.push_back(next->stiffness);
    }
    features_.edges.cells.resize(senders.size(), cell);
  }
  features_.edges.rows.resize(senders.size());
  const std::vector<Carrier>& carriers = potential_.model().carriers;
  std::vector<double> log_masses, spacings;
  for (std::size_t index = 0; index < carriers.size(); ++index) {
    log_masses.push_back(std::log(materials_[index].density * carriers[index].cell_volume()));
    spacings.push_back(carriers[index].spacing());
  }
  parallel_for(senders.size(), 512, [&](std::size_t edge) {
    const Index cell = features_.edges.cells[edge], sender = senders[edge];
    const Index own = features_.bodies[cell], other = features_.bodies[sender];
    const bool is_world = stiffness[edge] >= 0;
    Writer row(features_.edges.rows[edge], frames_[cell]);
    const auto place_of = [&](Index one) -> const Carrier::Place& {
      return carriers[own].cells[one - first_cell_[own]].place;
    };
    for (int axis = 0; axis < 3; ++axis)
      row << (is_world ? 0 : place_of(sender)[axis] - place_of(cell)[axis]);
    row << (centres_[sender] - centres_[cell]) / spacings[own] << frames_[sender].x << frames_[sender].y
        << frames_[sender].z;
    // The sender's F is the first of its modes.
    const float* const modes = features_.edges.rows[edge] + 15;
    row.add(modes_[sender]).repeat(modes, 9).repeat(features_.nodes[cell], Features::modes);
    row << double(is_world) << log_masses[other] - log_masses[own] << std::max(stiffness[edge], 0.0);
  });
}

void CellGraph::observe(const Field& position, const Descent& descent, int world_edges) {
  modes_ = modes_of_all(position);
  for (std::size_t index = 0; index < materials_.size(); ++index) observe_carrier(index, position, descent);
  observe_edges(observe_contacts(position), world_edges);
}

}  // namespace lissom
