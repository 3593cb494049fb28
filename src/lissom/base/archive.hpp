// Values to bytes and back, in the machine's own layout. One function `serialise(Archive&)` serves a class in
// both directions, so the two cannot disagree.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "lissom/base/error.hpp"

namespace lissom {

/// The bytes that were read are not such as `serialise` writes for this object, which is now of no use.
class ArchiveError : public InputError {
 public:
  ArchiveError() : InputError("the stored values do not fit the model") {}
};

class Archive {
 public:
  /// Is given the bytes in order.
  using Sink = std::function<void(std::string_view)>;

  static Archive writing(Sink sink) { return {std::move(sink), {}}; }
  /// The bytes must outlive it. A copy reads on from the same place.
  static Archive reading(std::string_view bytes) { return {nullptr, bytes}; }

  bool is_reading() const { return !sink_; }
  bool is_at_end() const { return unread_.empty(); }

  /// Writes or reads numbers, structs of numbers without a bool or padding, strings and vectors of them all.
  template <class... Values>
  void operator()(Values&... values) {
    (transfer(values), ...);
  }

  /// Writes a value, or reads the one that was written in its place.
  template <class Value>
  Value exchange(Value value) {
    transfer(value);
    return value;
  }

  /// Values whose number both sides know.
  template <class Value>
  void block(std::span<Value> values) {
    static_assert(std::is_trivially_copyable_v<Value>);
    char* const bytes = reinterpret_cast<char*>(values.data());
    if (sink_) return sink_({bytes, values.size_bytes()});
    expect(values.size_bytes() <= unread_.size());
    std::copy_n(unread_.begin(), values.size_bytes(), bytes);
    unread_.remove_prefix(values.size_bytes());
  }

  /// A list whose items need a function of their own.
  template <class Item, class Serialise>
  void each(std::vector<Item>& items, const Serialise& serialise) {
    const std::size_t count = count_of(items.size(), 1);
    if (is_reading()) items.clear();
    for (std::size_t i = 0; i < count; ++i) serialise(is_reading() ? items.emplace_back() : items[i]);
  }

  template <class Key, class Item, class Less, class Serialise>
  void each(std::map<Key, Item, Less>& items, const Serialise& serialise) {
    std::vector<Key> keys;
    keys.reserve(items.size());
    for (const auto& entry : items) keys.push_back(entry.first);
    transfer(keys);
    for (const Key& key : keys) serialise(items[key]);
  }

  /// Refuses what was read, unless it meets the condition.
  void expect(bool condition) const {
    if (is_reading() && !condition) throw ArchiveError();
  }

 private:
  Archive(Sink sink, std::string_view unread) : sink_(std::move(sink)), unread_(unread) {}

  std::size_t count_of(std::uint64_t count, std::size_t least_bytes) {
    transfer(count);
    expect(count <= unread_.size() / least_bytes);
    return count;
  }

  template <class Value>
  void transfer(Value& value) {
    block(std::span(&value, 1));
  }

  void transfer(bool& flag) { flag = exchange(std::uint8_t(flag)) != 0; }

  void transfer(std::string& text) {
    text.resize(count_of(text.size(), 1));
    block(std::span<char>(text));
  }

  template <class First, class Second>
  void transfer(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <class Item>
  void transfer(std::vector<Item>& items) {
    if constexpr (std::is_trivially_copyable_v<Item>) {
      items.resize(count_of(items.size(), sizeof(Item)));
      block(std::span(items));
    } else {
      each(items, [this](Item& item) { this->transfer(item); });
    }
  }

  Sink sink_;
  std::string_view unread_;
};

}  // namespace lissom
