#include "lissom/learned/weights_file.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "lissom/base/error.hpp"

namespace lissom {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little);

WeightsFile::Tensor tensor_of(const WeightsFile& file, const std::string& name, const Json& entry,
                              std::string_view data) {
  if (entry.at("dtype") != "F32")
    file.fail(fmt::format("tensor '{}' is of type {}; save it as float32", name,
                          entry["dtype"].get<std::string>()));
  for (const char* key : {"shape", "data_offsets"}) {
    if (!std::ranges::all_of(entry.at(key), &Json::is_number_unsigned))
      file.fail(fmt::format("'{}' of tensor '{}' must hold whole numbers; copy the file again", key, name));
  }
  WeightsFile::Tensor tensor{entry.at("shape")};
  const auto [begin, end] = entry.at("data_offsets").get<std::array<std::size_t, 2>>();
  double bytes = sizeof(float);
  for (const std::size_t length : tensor.shape) bytes *= double(length);
  if (begin > end || end > data.size() || bytes != double(end - begin))
    file.fail(fmt::format(
        "the bytes of tensor '{}' do not fit its shape or the file; it may be cut short, so copy it again",
        name));
  tensor.values.resize((end - begin) / sizeof(float));
  std::copy_n(data.begin() + begin, end - begin, reinterpret_cast<char*>(tensor.values.data()));
  if (!std::ranges::all_of(tensor.values, [](float value) { return std::isfinite(value); }))
    file.fail(fmt::format("tensor '{}' is not finite; take an earlier checkpoint", name));
  return tensor;
}

}  // namespace

void WeightsFile::fail(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", name, problem));
}

WeightsFile WeightsFile::read(const std::filesystem::path& file) {
  std::error_code error;
  const auto size = std::filesystem::file_size(file, error);
  const WeightsFile named{file.string()};
  if (error) named.fail("it cannot be read: " + error.message());
  if (size > std::uintmax_t{1} << 31)
    named.fail("it is far too large for a network; give a file that 'lissom train' wrote");
  std::string bytes(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(bytes.data(), std::streamsize(size)))
    named.fail("it cannot be read");
  return parse(bytes, named.name);
}

// Eight bytes of length, a header of JSON, and the tensors' bytes.
WeightsFile WeightsFile::parse(std::string_view bytes, std::string name) {
  WeightsFile file{std::move(name)};
  constexpr const char* remedy = "give a file that 'lissom train' wrote";
  std::uint64_t length = 0;
  if (bytes.size() >= sizeof length) std::memcpy(&length, bytes.data(), sizeof length);
  if (length == 0 || length > bytes.size() - sizeof length)
    file.fail(fmt::format("it is no safetensors file, or is cut short; {}", remedy));
  try {
    const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth < 5; };
    const Json header = Json::parse(bytes.substr(sizeof length, length), is_shallow);
    file.metadata = header.value("__metadata__", Json::object());
    if (file.metadata["format"] != "lissom-weights")
      file.fail(fmt::format("its metadata lack 'format: lissom-weights'; {}", remedy));
    if (file.metadata["version"] != std::to_string(version)) {
      file.fail(
          fmt::format("the weights are of version '{}', but this release reads version {}; use the Lissom "
                      "that wrote them, or train again",
                      file.metadata["version"], version));
    }
    for (const auto& item : header.items()) {
      if (item.key() != "__metadata__")
        file.tensors[item.key()] =
            tensor_of(file, item.key(), item.value(), bytes.substr(sizeof length + length));
    }
  } catch (const Json::exception&) {
    file.fail(fmt::format("its header is damaged; {}", remedy));
  }
  return file;
}

}  // namespace lissom
