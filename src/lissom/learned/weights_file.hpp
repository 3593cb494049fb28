// A safetensors file of a network's weights.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace lissom {

struct WeightsFile {
  static constexpr int version = 1;

  struct Tensor {
    std::vector<std::size_t> shape;
    std::vector<float> values;
  };

  /// Both throw InputError for anything but finite float32 weights of this version of our format.
  static WeightsFile read(const std::filesystem::path& file);
  static WeightsFile parse(std::string_view bytes, std::string name);

  /// The one that is built in.
  static WeightsFile standard();

  /// Throws InputError, with the file's name.
  [[noreturn]] void fail(std::string_view problem) const;

  std::string name;
  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

}  // namespace lissom
