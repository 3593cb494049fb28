// Arrays made small enough to travel inside a page. page/data.js undoes each step.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace lissom {

/// Gathers the items' first bytes, then their second and so on, deflates them and writes them in base64.
std::string pack_bytes(std::span<const std::byte> bytes, std::size_t item_size);

/// The least and the greatest of some finite numbers; `low > high` while there are none.
struct ValueRange {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double value);
};

/// Rounds frames of per-vertex values to 16-bit codes. Each frame, component and body has its own range, so
/// that a body's micrometres survive beside another's metres, and beside its own flight.
class FramePacker {
 public:
  static constexpr std::uint16_t not_finite = 0xFFFF;

  /// A range is cut into `steps` parts, fewer than `not_finite`. `vertex_body` must outlive the packer.
  FramePacker(std::span<const std::int32_t> vertex_body, std::size_t bodies, int components, int steps);

  /// Takes `components` values for each vertex.
  void add(std::span<const double> frame);

  /// [frame][component][vertex]: each code less the previous frame's, less the same for the previous vertex,
  /// with the sign in the lowest bit. Smooth motion leaves small numbers, which deflate well.
  const std::vector<std::uint16_t>& codes() const { return codes_; }
  /// [frame][component][body]: the pair (low, step), where value = low + step * code.
  const std::vector<double>& scales() const { return scales_; }

 private:
  void add_component(std::span<const double> frame, int component);

  std::span<const std::int32_t> vertex_body_;
  std::size_t bodies_;
  int components_, steps_;
  std::vector<std::uint16_t> previous_, codes_;
  std::vector<double> scales_;
};

}  // namespace lissom
