#include "lissom/io/viewer/packing.hpp"

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <new>

#include "lissom/base/text.hpp"

namespace lissom {

std::string pack_bytes(std::span<const std::byte> bytes, std::size_t item_size) {
  const std::size_t count = bytes.size() / item_size;
  std::vector<Bytef> planes(bytes.size());
  for (std::size_t plane = 0; plane < item_size; ++plane) {
    for (std::size_t i = 0; i < count; ++i) {
      planes[plane * count + i] = static_cast<Bytef>(bytes[i * item_size + plane]);
    }
  }
  uLongf size = compressBound(planes.size());
  std::vector<Bytef> deflated(size);
  constexpr int effort = 4;  // higher levels take several times as long for a few per cent
  if (compress2(deflated.data(), &size, planes.data(), planes.size(), effort) != Z_OK) throw std::bad_alloc();
  return base64({reinterpret_cast<const char*>(deflated.data()), size});
}

void ValueRange::include(double value) {
  if (!std::isfinite(value)) return;
  low = std::min(low, value);
  high = std::max(high, value);
}

FramePacker::FramePacker(std::span<const std::int32_t> vertex_body, std::size_t bodies, int components,
                         int steps)
    : vertex_body_(vertex_body),
      bodies_(bodies),
      components_(components),
      steps_(steps),
      previous_(vertex_body.size() * components) {}

void FramePacker::add(std::span<const double> frame) {
  for (int component = 0; component < components_; ++component) add_component(frame, component);
}

void FramePacker::add_component(std::span<const double> frame, int component) {
  const std::size_t vertices = vertex_body_.size(), first_scale = scales_.size();
  std::vector<ValueRange> ranges(bodies_);
  for (std::size_t v = 0; v < vertices; ++v)
    ranges[vertex_body_[v]].include(frame[v * components_ + component]);
  for (const auto& [low, high] : ranges) {
    scales_.push_back(low <= high ? low : 0);
    scales_.push_back(low <= high ? high / steps_ - low / steps_ : 0);
  }
  int last_change = 0;
  for (std::size_t v = 0; v < vertices; ++v) {
    const double value = frame[v * components_ + component];
    const double* scale = &scales_[first_scale + 2 * vertex_body_[v]];
    const double level = scale[1] > 0 ? std::min<double>((value - scale[0]) / scale[1], steps_) : 0;
    const auto code = std::isfinite(value) ? static_cast<std::uint16_t>(std::lround(level)) : not_finite;
    std::uint16_t& previous = previous_[component * vertices + v];
    const int change = code - previous;
    const auto difference = static_cast<std::int16_t>(change - last_change);
    codes_.push_back(static_cast<std::uint16_t>(difference < 0 ? -2 * difference - 1 : 2 * difference));
    previous = code;
    last_change = change;
  }
}

}  // namespace lissom
