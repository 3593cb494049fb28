#include "lissom/learned/layers.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "lissom/math/threads.hpp"

namespace lissom {

const std::vector<float>& TensorSource::take(const std::string& name, const std::vector<std::size_t>& shape) {
  const auto found = file_.tensors.find(name);
  if (found == file_.tensors.end())
    file_.fail(fmt::format("tensor '{}' is missing; these are weights of another network", name));
  if (found->second.shape != shape) {
    file_.fail(
        fmt::format("tensor '{}' has the shape ({}), but its configuration needs ({}); these are weights of "
                    "another network",
                    name, fmt::join(found->second.shape, ", "), fmt::join(shape, ", ")));
  }
  taken_.insert(name);
  return found->second.values;
}

void TensorSource::expect_all_taken() const {
  for (const auto& [name, tensor] : file_.tensors) {
    if (!taken_.contains(name))
      file_.fail(fmt::format(
          "tensor '{}' is no part of its configuration; these are weights of another network", name));
  }
}

Linear::Linear(TensorSource& source, const std::string& name, int inputs, int outputs)
    : inputs_(inputs),
      outputs_(outputs),
      stride_((outputs + LayerView::alignment - 1) / LayerView::alignment * LayerView::alignment),
      bias_(source.take(name + ".bias", {std::size_t(outputs)})),
      kernel_(
          with_instruction_set(preferred_instruction_set(), [](auto set) { return layer_kernel<set()>(); })) {
  const std::vector<float>& by_outputs =
      source.take(name + ".weight", {std::size_t(outputs), std::size_t(inputs)});
  bias_.resize(stride_);
  weights_.resize(std::size_t(inputs) * stride_);
  for (std::size_t i = 0; i < by_outputs.size(); ++i)
    weights_[i % inputs * stride_ + i / inputs] = by_outputs[i];
}

Table Linear::operator()(const Table& input, bool has_silu) const {
  constexpr std::size_t task_rows = 64;
  Table output(outputs_, input.size(), stride_);
  const LayerView view{weights_.data(), bias_.data(), inputs_, stride_, has_silu};
  parallel_for(
      (input.size() + task_rows - 1) / task_rows, 1 + 10'000 / weights_.size(), [&](std::size_t task) {
        const std::size_t first = task * task_rows;
        kernel_(view, input[first], input.stride, std::min(task_rows, input.size() - first), output[first]);
      });
  return output;
}

Table normed(Table table) {
  parallel_for(table.size(), 512, [&](std::size_t index) {
    const std::span row(table[index], table.width);
    const float mean = std::reduce(row.begin(), row.end()) / float(table.width);
    for (float& value : row) value -= mean;
    const float scale =
        1 / std::sqrt(dot_of(row.data(), row.data(), table.width) / float(table.width) + 1e-5F);
    for (float& value : row) value *= scale;
  });
  return table;
}

void add_to(const Table& more, Table& table) {
  for (std::size_t i = 0; i < table.values.size(); ++i) table.values[i] += more.values[i];
}

float dot_of(const float* a, const float* b, int count) {
  return std::transform_reduce(a, a + count, b, 0.0F);
}

void softmax(std::span<float> scores) {
  const float highest = std::ranges::max(scores);
  float total = 0;
  for (float& score : scores) total += score = std::exp(score - highest);
  for (float& score : scores) score /= total;
}

std::vector<std::size_t> first_rows(const Tokens& tokens, std::size_t count) {
  std::vector<std::size_t> first(count + 1);
  for (const Index cell : tokens.cells) ++first[cell + 1];
  std::partial_sum(first.begin(), first.end(), first.begin());
  return first;
}

TokenEncoder::TokenEncoder(TensorSource& source, const std::string& name, int inputs, int width, int most,
                           bool mixes)
    : width_(width),
      most_(most),
      embed_(source, name + ".embed", inputs, width, width),
      summary_(source, name + ".summary", 2 * width, summary_width - 1) {
  if (!mixes) return;
  block_ = {{source, name + ".attend", width, 3 * width},
            {source, name + ".merge", width, width},
            {source, name + ".feed", width, 4 * width, width}};
}

// Of two heads. A row of `parts` is the query, the key and the value.
Table TokenEncoder::attention(const Table& parts, std::span<const std::size_t> first) const {
  const int size = width_ / 2;
  Table mixed(width_, parts.size());
  parallel_for(first.size() - 1, 64, [&](std::size_t cell) {
    std::vector<float> scores(first[cell + 1] - first[cell]);
    for (std::size_t row = first[cell]; row < first[cell + 1]; ++row) {
      for (const int head : {0, size}) {
        for (std::size_t i = 0; i < scores.size(); ++i)
          scores[i] = dot_of(parts[row] + head, parts[first[cell] + i] + width_ + head, size) /
                      std::sqrt(float(size));
        softmax(scores);
        for (std::size_t i = 0; i < scores.size(); ++i) {
          for (int k = head; k < head + size; ++k)
            mixed[row][k] += scores[i] * parts[first[cell] + i][2 * width_ + k];
        }
      }
    }
  });
  return mixed;
}

Table TokenEncoder::operator()(const Tokens& tokens, std::size_t cells) const {
  Table result(summary_width, cells);
  if (tokens.cells.empty()) return result;
  const std::vector<std::size_t> first = first_rows(tokens, cells);
  Table values = embed_(tokens.rows);
  if (block_) {
    add_to(block_->merge(attention(block_->attend(normed(values)), first)), values);
    add_to(block_->feed(normed(values)), values);
  }
  Table pooled(2 * width_, cells);  // the means, and then the maxima
  for (std::size_t row = 0; row < values.size(); ++row) {
    const Index cell = tokens.cells[row];
    for (int k = 0; k < width_; ++k) {
      pooled[cell][k] += values[row][k] / float(first[cell + 1] - first[cell]);
      float& most = pooled[cell][width_ + k];
      most = row == first[cell] ? values[row][k] : std::max(most, values[row][k]);
    }
  }
  const Table summary = summary_(pooled);
  for (std::size_t cell = 0; cell < cells; ++cell) {
    if (first[cell] == first[cell + 1]) continue;
    *std::copy_n(summary[cell], summary.width, result[cell]) =
        float(first[cell + 1] - first[cell]) / float(most_);
  }
  return result;
}

}  // namespace lissom
