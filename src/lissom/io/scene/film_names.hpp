// As a scene writes them, in the order of `Wrinkling` and of `Limiter::Kind`.
#pragma once

#include <array>
#include <string_view>

namespace lissom::scene {

inline constexpr std::array<std::string_view, 3> wrinkling_names{"auto", "always", "never"};
inline constexpr std::array<std::string_view, 2> limiter_names{"stress", "projection"};

}  // namespace lissom::scene
