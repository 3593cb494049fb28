#include "lissom/math/tape.hpp"

namespace lissom {
namespace {

bool is_zero(const Taped& a) { return a.tape == nullptr && a.value == 0; }

}  // namespace

Taped operator+(const Taped& a, const Taped& b) {
  if (a.tape == nullptr) return {a.value + b.value, b.tape, b.node};
  if (b.tape == nullptr) return {a.value + b.value, a.tape, a.node};
  return Tape::result(a.value + b.value, a, 1, b, 1);
}

Taped operator-(const Taped& a, const Taped& b) {
  if (b.tape == nullptr) return {a.value - b.value, a.tape, a.node};
  return Tape::result(a.value - b.value, a, 1, b, -1);
}

Taped operator-(const Taped& a) { return Tape::result(-a.value, a, -1); }

Taped operator*(const Taped& a, const Taped& b) {
  if (is_zero(a) || is_zero(b)) return {};
  return Tape::result(a.value * b.value, a, b.value, b, a.value);
}

Taped operator/(const Taped& a, const Taped& b) {
  const double ratio = a.value / b.value;
  return Tape::result(ratio, a, 1 / b.value, b, -ratio / b.value);
}

Taped sqrt(const Taped& a) {
  const double root = std::sqrt(a.value);
  return Tape::result(root, a, root > 0 ? 0.5 / root : 0);
}

TapedMatrix frame_from(const TapedVector& first, const TapedVector& second) {
  const TapedVector x = normalized(first), z = normalized(cross(x, second));
  return {x, cross(z, x), z};
}

}  // namespace lissom
