#include "lissom/io/scene/arrays.hpp"

#include <fmt/ranges.h>
#include "lissom/model/batch.hpp"

namespace lissom::scene {
namespace {

Node row_of(const Node& node, std::size_t row) {
  const auto& [shape, values] = *node.array;
  if (shape.size() == 1) return make_scalar(fmt::format("{}", values[row]), node.origin);
  const auto size = std::ptrdiff_t(values.size() / shape[0]);
  const auto first = values.begin() + std::ptrdiff_t(row) * size;
  return make_array({{shape.begin() + 1, shape.end()}, {first, first + size}}, node.origin);
}

Node column_of(const Node& node, std::size_t column, bool may_be_null) {
  const auto& [shape, values] = *node.array;
  Numbers numbers{{shape[0]}};
  for (std::size_t row = 0; row < shape[0]; ++row) numbers.values.push_back(values[row * shape[1] + column]);
  if (may_be_null && std::ranges::all_of(numbers.values, [](double value) { return std::isnan(value); }))
    return {.origin = node.origin};
  return make_array(std::move(numbers), node.origin);
}

bool is_load_key(std::string_view key) {
  return key == "force" || std::ranges::any_of(term_kinds(), [&](const TermKind* kind) {
           return std::ranges::any_of(kind->formulas, [&](const TermKind::Formula& formula) {
             return formula.key == key && formula.nature == TermKind::Formula::Nature::load;
           });
         });
}

}  // namespace

Node make_array(Numbers numbers, Origin origin) {
  return {.kind = Node::Kind::array,
          .origin = std::move(origin),
          .array = std::make_shared<const Numbers>(std::move(numbers))};
}

void unpack_array(Node& node, const Key& key) {
  if (!node.is_array() || key.type != Key::Type::list) return;
  const std::vector<std::size_t>& shape = node.array->shape;
  if (key.takes_array && shape.size() > 1) return;
  const bool by_columns = key.item().type == Key::Type::expression && shape.size() == 2;
  for (std::size_t i = 0; i < shape[by_columns ? 1 : 0]; ++i)
    node.children.push_back(by_columns ? column_of(node, i, key.item().keeps_null) : row_of(node, i));
  node.kind = Node::Kind::list;
  node.array.reset();
}

void pack_array(Node& node) {
  if (node.is_array()) return;
  if (!node.is_list() || node.children.empty())
    node.fail("expected a list of numbers or of rows, found {}", node.shown());
  Numbers numbers;
  for (Node& row : node.children) {
    row.path = node.path;
    std::vector<std::size_t> shape{node.children.size()};
    if (row.is_list() || row.is_array()) {
      pack_array(row);
      std::ranges::copy(row.array->shape, std::back_inserter(shape));
      std::ranges::copy(row.array->values, std::back_inserter(numbers.values));
    } else {
      numbers.values.push_back(row.number());
    }
    if (!numbers.shape.empty() && shape != numbers.shape)
      row.fail("row {} differs in length from the first", &row - node.children.data());
    numbers.shape = std::move(shape);
  }
  node.children.clear();
  node.kind = Node::Kind::array;
  node.array = std::make_shared<const Numbers>(std::move(numbers));
}

void tabulate_arrays(Node& node, double dt, int steps, ArrayStart start) {
  if (node.is_array() && node.rule->type == Key::Type::expression) {
    expect_rows(node, steps, "step");
    node.text = fmt::format("table({}, {}, {}{})", start == ArrayStart::held ? dt : 0, dt,
                            start == ArrayStart::zero ? "0, " : "", fmt::join(node.array->values, ", "));
  }
  const Node* mode = node.find("mode");
  for (Node& child : node.children) {
    const bool is_velocity = child.key == "components" && mode != nullptr && mode->text == "velocity";
    tabulate_arrays(child, dt, steps,
                    is_velocity              ? ArrayStart::first_row
                    : is_load_key(child.key) ? ArrayStart::held
                                             : start);
  }
}

void expect_rows(const Node& node, std::size_t rows, std::string_view each) {
  if (node.array->shape[0] == rows) return;
  node.fail("expected {} {}, one for each {}, found {}", rows,
            node.array->shape.size() == 1 ? "values" : "rows", each, node.shown());
}

Field points_of(const Node& node) {
  const std::vector<double>& values = node.array->values;
  Field points(values.size() / 3);
  for (std::size_t i = 0; i < points.size(); ++i)
    points[i] = {values[3 * i], values[3 * i + 1], values[3 * i + 2]};
  return points;
}

std::vector<Index> indices_of(const Node& node, std::size_t count) {
  std::vector<Index> indices;
  indices.reserve(node.array->values.size());
  for (const double value : node.array->values) {
    if (value < 0 || value >= double(count) || value != std::floor(value))
      node.fail("{} is no vertex: they are numbered from 0 to {}", value, count - 1);
    indices.push_back(Index(value));
  }
  return indices;
}

}  // namespace lissom::scene
