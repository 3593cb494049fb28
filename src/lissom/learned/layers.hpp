// The parts of which the network is built, with the meaning that PyTorch gives them.
#pragma once

#include <optional>
#include <set>

#include "lissom/learned/features.hpp"
#include "lissom/learned/layer_kernel.hpp"
#include "lissom/learned/weights_file.hpp"

namespace lissom {

/// Hands out a file's tensors, and remembers which.
class TensorSource {
 public:
  explicit TensorSource(const WeightsFile& file) : file_(file) {}

  /// Both throw InputError.
  const std::vector<float>& take(const std::string& name, const std::vector<std::size_t>& shape);
  void expect_all_taken() const;

 private:
  const WeightsFile& file_;
  std::set<std::string> taken_;
};

class Linear {
 public:
  Linear(TensorSource& source, const std::string& name, int inputs, int outputs);
  Table operator()(const Table& input, bool has_silu = false) const;

 private:
  int inputs_, outputs_, stride_;
  std::vector<float> weights_, bias_;
  LayerKernel kernel_;
};

struct Perceptron {
  Perceptron(TensorSource& source, const std::string& name, int inputs, int hidden, int outputs)
      : first(source, name + ".first", inputs, hidden), second(source, name + ".second", hidden, outputs) {}
  Table operator()(const Table& input) const { return second(first(input, true)); }

  Linear first, second;
};

/// Each row with a mean of 0 and a variance of 1.
Table normed(Table table);

/// Both have the same shape.
void add_to(const Table& more, Table& table);

float dot_of(const float* a, const float* b, int count);

/// Replaces scores by weights that sum to 1.
void softmax(std::span<float> scores);

/// For each of `count` cells and one more, where its rows begin.
std::vector<std::size_t> first_rows(const Tokens& tokens, std::size_t count);

/// Sums up each cell's tokens.
class TokenEncoder {
 public:
  static constexpr int summary_width = 17;

  /// With `mixes`, a transformer block acts within each cell's tokens before they are pooled.
  TokenEncoder(TensorSource& source, const std::string& name, int inputs, int width, int most, bool mixes);
  Table operator()(const Tokens& tokens, std::size_t cells) const;

 private:
  struct Block {
    Linear attend, merge;
    Perceptron feed;
  };
  Table attention(const Table& parts, std::span<const std::size_t> first) const;

  int width_, most_;
  Perceptron embed_;
  std::optional<Block> block_;
  Linear summary_;
};

}  // namespace lissom
