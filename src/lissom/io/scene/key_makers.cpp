#include "lissom/io/scene/key_makers.hpp"

namespace lissom::scene::keys {

// Out of line, or the compiler spends long on code that runs once.
[[gnu::noinline]] Key make(Type type, Text name, Text description, Range range, std::vector<Key> children) {
  return {name, type, description, range, std::move(children)};
}

Key boolean(Text name, Text description) { return make(Type::boolean, name, description); }
Key integer(Text name, Range range, Text description) {
  return make(Type::integer, name, description, range);
}
Key number(Text name, Range range, Text description) { return make(Type::number, name, description, range); }
Key bound(Text name, Range range, Text description) {
  Key key = number(name, range, description);
  key.takes_infinity = true;
  return key;
}
Key expression(Text name, Text description) { return make(Type::expression, name, description); }
Key text(Text name, Text description) { return make(Type::text, name, description); }
Key map(Text name, Text description, std::vector<Key> keys) {
  return make(Type::map, name, description, any, std::move(keys));
}
Key list(Text name, Text description, Key item, Range length) {
  return make(Type::list, name, description, length, {std::move(item)});
}
Key triple(Text name, Text description, Key item) { return list(name, description, std::move(item), {3, 3}); }
Key vector(Text name, Text description) { return triple(name, description, number("", any, "")); }
Key points(Text name, Text description) { return make(Type::array, name, description, {3, 3}); }
Key entry_name() { return make(Type::name, "name", "Names this entry in parameter paths."); }

Key choice(Text name, Text description, Key::Names values) {
  Key key = make(Type::choice, name, description);
  key.values = std::move(values);
  return key;
}

Key until() { return bound("until", positive, "The time after which it is released."); }

Key read_out_name() {
  return make(Type::name, "name", "Names its read-outs, and this entry in parameter paths.");
}

}  // namespace lissom::scene::keys
