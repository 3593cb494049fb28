// The words in which a table of keys is written.
#pragma once

#include "lissom/io/scene/keys.hpp"

namespace lissom::scene::keys {

using Type = Key::Type;
using Text = const char*;

constexpr Range any{};
constexpr Range positive{.low = 0, .is_open = true};
constexpr Range not_negative{.low = 0};
constexpr Range fraction{0, 1};
constexpr Range open_fraction{0, 1, true};
constexpr Range counting{1, 1e9};

Key make(Type type, Text name, Text description, Range range = any, std::vector<Key> children = {});
Key boolean(Text name, Text description);
Key integer(Text name, Range range, Text description);
Key number(Text name, Range range, Text description);
Key bound(Text name, Range range, Text description);
Key expression(Text name, Text description);
Key text(Text name, Text description);
Key map(Text name, Text description, std::vector<Key> keys);
Key list(Text name, Text description, Key item, Range length = any);
Key triple(Text name, Text description, Key item);
Key vector(Text name, Text description);
Key points(Text name, Text description);
Key entry_name();
Key choice(Text name, Text description, Key::Names values);
Key until();
Key read_out_name();

}  // namespace lissom::scene::keys
