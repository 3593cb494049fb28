// A scene as it was written: a tree of maps, lists and texts that remembers where each came from.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lissom/base/error.hpp"
#include "lissom/base/text.hpp"
#include "lissom/math/vector.hpp"

namespace lissom::scene {

/// How a scene was written: with a list of bodies, or with diff-vbd's one mesh and material.
enum class Form : std::uint8_t { bodies, diff_vbd };

/// A line of a file, or an override.
struct Origin {
  std::shared_ptr<const std::string> source;
  int line = 0;  ///< from 1; 0 where the source has no lines

  std::string text() const;
  /// Throws InputError.
  [[noreturn]] void fail(std::string_view problem) const;
  template <class First, class... Rest>
  [[noreturn]] void fail(fmt::format_string<First, Rest...> problem, First&& first, Rest&&... rest) const {
    fail(fmt::format(problem, std::forward<First>(first), std::forward<Rest>(rest)...));
  }
};

/// Many numbers at once, with the last axis running fastest. It has at least one axis.
struct Numbers {
  std::vector<std::size_t> shape;
  std::vector<double> values;
};

struct Key;

/// A scalar stays text, quoted or not: the table of keys says what it means, not YAML's guess.
struct Node {
  enum class Kind : std::uint8_t { null, scalar, list, map, array };

  Kind kind = Kind::null;
  std::string key;  ///< in its parent, if that is a map
  std::string text;
  std::vector<Node> children;
  Origin origin;
  std::optional<std::string> path;  ///< its parameter path, once checked; empty at the top
  bool is_default = false;          ///< supplied by us, not written by the user
  std::shared_ptr<const Numbers> array;
  const Key* rule = nullptr;  ///< its entry in the table of keys, once checked

  bool is_null() const { return kind == Kind::null; }
  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }
  bool is_array() const { return kind == Kind::array; }

  /// A map's entry, or null.
  const Node* find(std::string_view name) const;
  Node* find(std::string_view name);
  /// An entry that the user wrote, or null.
  const Node* given(std::string_view name) const;
  /// An entry that the check guarantees: one that is required or has a default.
  const Node& operator[](std::string_view name) const;

  /// Adds an entry to a map, or replaces the one of that name.
  Node& set(std::string name, Node value);
  /// Adds an entry of ours, which speaks of this map's origin.
  Node& set_default(std::string name, Node value);
  void erase(std::string_view name);

  // The values of a checked node.
  double number() const;
  int integer() const { return int(number()); }
  bool boolean() const;
  /// A map's entry as a number, if it is there.
  std::optional<double> number_at(std::string_view name) const;
  Vec3 vector() const { return {children[0].number(), children[1].number(), children[2].number()}; }
  /// A vector at unit length. Throws InputError if it is zero.
  Vec3 direction() const;

  /// The path for a message.
  std::string label() const;
  /// The value for a message: a scalar in quotes, or else its kind.
  std::string shown() const;
  /// Throws InputError with the origin and the path.
  [[noreturn]] void fail(std::string_view problem) const;
  template <class First, class... Rest>
  [[noreturn]] void fail(fmt::format_string<First, Rest...> problem, First&& first, Rest&&... rest) const {
    fail(fmt::format(problem, std::forward<First>(first), std::forward<Rest>(rest)...));
  }
};

/// What `read` returns. Its InputError is thrown again at `place`, a node or an origin.
auto blaming(const auto& place, const auto& read) {
  try {
    return read();
  } catch (const InputError& error) {
    place.fail(error.what());
  }
}

/// What a function or a member gives for each item.
template <class Items, class Get>
auto collected(const Items& items, Get get) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<Get, decltype(*std::begin(items))>>> results;
  results.reserve(std::size(items));
  for (const auto& item : items) results.push_back(std::invoke(get, item));
  return results;
}

Node make_scalar(std::string text, Origin origin = {});

/// A finite decimal number, such as `1e5`, `+.5` or `1_000`. `010` is ten.
std::optional<double> parse_number(std::string_view text);

/// true, yes, on or 1, or one of their opposites, in any case.
std::optional<bool> parse_boolean(std::string_view text);

/// The user's text in quotes, cut short and without control characters.
std::string in_quotes(std::string_view text);

/// "a, b and c", with `last` for the "and". A long list is cut short.
std::string listed(const std::vector<std::string>& words, std::string_view last = "and");

/// "(1, 2, 3)", to six digits.
std::string shown(const Vec3& vector);

inline constexpr std::size_t max_document_bytes = std::size_t{4} << 20;
inline constexpr std::size_t max_document_values = 200'000;  ///< with every alias written out
inline constexpr std::size_t max_document_depth = 32;

/// Reads one YAML or JSON document in UTF-8, UTF-16 or UTF-32, with its aliases and merge keys written out.
/// Throws InputError, also for a repeated key and past the limits above.
Node read_document(const std::filesystem::path& file);

/// The same for a value that comes from no file. Its nodes name `source`, without a line.
Node parse_value(const std::string& text, std::string source);

}  // namespace lissom::scene
