#include "lissom/learned/network.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lissom/learned/layers.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

struct Configuration {
  explicit Configuration(const WeightsFile& file) {
    const auto text = file.metadata.find("configuration");
    const auto json = nlohmann::json::parse(text == file.metadata.end() ? "" : text->second, nullptr, false);
    const auto require = [&](bool condition, std::string_view key) {
      if (!condition)
        file.fail(
            fmt::format("its configuration lacks a usable '{}'; give a file that 'lissom train' wrote", key));
    };
    const auto number = [&](const char* key, double least) {
      require(json.contains(key) && json[key].is_number() && json[key] >= least && json[key] <= 4096, key);
      return json[key].get<double>();
    };
    const auto choice = [&](const char* key, const std::array<const char*, 3>& names) {
      require(json.contains(key), key);
      const auto* const found =
          std::ranges::find_if(names, [&](const char* name) { return json[key] == name; });
      require(found != names.end(), key);
      return found - names.begin();
    };
    head = Head(choice("head", head_names));
    surface = Surface(choice("surface", {"attention", "pooled", "off"}));
    width = int(number("width", 1));
    heads = int(number("heads", 1));
    edge_width = int(number("edge_width", 1));
    token_width = int(number("token_width", 2));
    world_edges = int(number("world_edges", 0));
    cap = float(number("cap", 0));
    require(width % heads == 0, "heads");
    require(token_width % 2 == 0, "token_width");
  }

  enum class Surface : std::uint8_t { attention, pooled, off };
  Head head;
  Surface surface;
  int width, heads, edge_width, token_width, world_edges;
  float cap;
};

const Features blank;

}  // namespace

struct Network::Layers : Configuration {
  Layers(const WeightsFile& file, TensorSource source)
      : Configuration(file),
        metadata(file.metadata),
        contact(source, "contact", blank.contacts.rows.width, token_width, Features::most_contacts, true),
        nodes(source, "nodes",
              blank.nodes.width + TokenEncoder::summary_width * (surface == Surface::off ? 1 : 2), width,
              width),
        edges(source, "edges", blank.edges.rows.width, edge_width, edge_width),
        conditions(source, "conditions", blank.conditions.width, width, width),
        feed(source, "feed", width, 4 * width, width),
        modulate(source, "modulate", width, 4 * width),
        attend(source, "attend", width, 3 * width),
        edge_score(source, "edge_score", edge_width, heads),
        merge(source, "merge", width + heads * edge_width, width),
        output(source, "output", width, Features::modes + (head == Head::corrector ? 3 : 1)) {
    if (surface != Surface::off)
      triangles.emplace(source, "surface", blank.triangles.rows.width, token_width, Features::most_triangles,
                        surface == Surface::attention);
    source.expect_all_taken();
  }

  // For each head the weighted sum of the senders' values, and then for each that of the edges.
  Table messages(const Table& state, const Features& features) const {
    const Table parts = attend(state), encoded = edges(features.edges.rows), biases = edge_score(encoded);
    const std::vector<std::size_t> first = first_rows(features.edges, state.size());
    const int size = width / heads;
    Table sums(width + heads * edge_width, state.size());
    parallel_ranges(state.size(), 32, [&](std::size_t begin, std::size_t end) {
      std::vector<float> scores;
      for (std::size_t cell = begin; cell < end; ++cell) {
        scores.resize(first[cell + 1] - first[cell]);
        const Index* const senders = &features.senders[first[cell]];
        for (int one = 0; one < heads; ++one) {
          const int own = one * size, of_edges = width + one * edge_width;
          for (std::size_t i = 0; i < scores.size(); ++i)
            scores[i] =
                dot_of(parts[cell] + own, parts[senders[i]] + width + own, size) / std::sqrt(float(size)) +
                biases[first[cell] + i][one];
          softmax(scores);
          for (std::size_t i = 0; i < scores.size(); ++i) {
            const float weight = scores[i];
            for (int k = own; k < own + size; ++k) sums[cell][k] += weight * parts[senders[i]][2 * width + k];
            for (int k = 0; k < edge_width; ++k)
              sums[cell][of_edges + k] += weight * encoded[first[cell] + i][k];
          }
        }
      }
    });
    return sums;
  }

  Table modulated(const Table& state, const Table& modulation, int first, const Features& features) const {
    Table result = normed(state);
    for (std::size_t cell = 0; cell < result.size(); ++cell) {
      const float* const scale = modulation[features.bodies[cell]] + first;
      for (int k = 0; k < width; ++k) result[cell][k] = result[cell][k] * (1 + scale[k]) + scale[width + k];
    }
    return result;
  }

  void propose(const float* raw, const float* bases, float* change) const {
    constexpr int modes = Features::modes;
    if (head != Head::corrector) {
      const float scale = cap / (1 + std::exp(-raw[modes])) / std::sqrt(1 + dot_of(raw, raw, modes));
      for (int k = 0; k < modes; ++k) change[k] = scale * raw[k];
      return;
    }
    const std::array gains{std::exp(2 * std::tanh(raw[modes])), std::tanh(raw[modes + 1]),
                           std::tanh(raw[modes + 2])};
    for (int k = 0; k < modes; ++k)
      change[k] =
          raw[k] + gains[0] * bases[k] + gains[1] * bases[modes + k] + gains[2] * bases[2 * modes + k];
  }

  std::map<std::string, std::string> metadata;
  TokenEncoder contact;
  std::optional<TokenEncoder> triangles;
  Perceptron nodes, edges, conditions, feed;
  Linear modulate, attend, edge_score, merge, output;
};

Network::Network(const WeightsFile& file) : layers_(std::make_unique<Layers>(file, TensorSource(file))) {}

Network::~Network() = default;

std::shared_ptr<const Network> Network::standard() {
  static const auto network = std::make_shared<const Network>(WeightsFile::standard());
  return network;
}

Head Network::head() const { return layers_->head; }

int Network::world_edges() const { return layers_->world_edges; }

const std::map<std::string, std::string>& Network::metadata() const { return layers_->metadata; }

Table Network::encode_surface(const Features& features) const {
  return layers_->triangles ? (*layers_->triangles)(features.triangles, features.nodes.size()) : Table();
}

Table Network::infer(const Features& features, const Table& surface) const {
  const Layers& layers = *layers_;
  const std::size_t cells = features.nodes.size();
  const Table contacts = layers.contact(features.contacts, cells);
  Table inputs(features.nodes.width + contacts.width + surface.width, cells);
  for (std::size_t cell = 0; cell < cells; ++cell) {
    float* place = inputs[cell];
    for (const Table* part : {&features.nodes, &contacts, &surface})
      place = std::copy_n((*part)[cell], part->width, place);
  }
  Table state = layers.nodes(inputs);
  const Table modulation = layers.modulate(layers.conditions(features.conditions));
  add_to(layers.merge(layers.messages(layers.modulated(state, modulation, 0, features), features)), state);
  add_to(layers.feed(layers.modulated(state, modulation, 2 * layers.width, features)), state);
  const Table raw = layers.output(normed(state));
  Table changes(Features::modes, cells);
  for (std::size_t cell = 0; cell < cells; ++cell)
    layers.propose(raw[cell], features.bases[cell], changes[cell]);
  return changes;
}

}  // namespace lissom
