#include "lissom/io/scene/document.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <utility>

namespace lissom::scene {
namespace {

void mark_default(Node& node, const Origin& origin) {
  node.is_default = true;
  node.origin = origin;
  for (Node& child : node.children) mark_default(child, origin);
}

}  // namespace

std::string Origin::text() const {
  const std::string name = source ? *source : "scene";
  return line > 0 ? fmt::format("{}:{}", name, line) : name;
}

void Origin::fail(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", text(), problem));
}

const Node* Node::find(std::string_view name) const {
  if (!is_map()) return nullptr;
  const auto entry = std::ranges::find(children, name, &Node::key);
  return entry == children.end() ? nullptr : &*entry;
}

Node* Node::find(std::string_view name) { return const_cast<Node*>(std::as_const(*this).find(name)); }

const Node* Node::given(std::string_view name) const {
  const Node* entry = find(name);
  return entry != nullptr && !entry->is_default ? entry : nullptr;
}

const Node& Node::operator[](std::string_view name) const {
  const Node* entry = find(name);
  if (entry == nullptr) fail("the key '{}' is missing", name);
  return *entry;
}

Node& Node::set(std::string name, Node value) {
  value.key = std::move(name);
  if (Node* entry = find(value.key)) return *entry = std::move(value);
  return children.emplace_back(std::move(value));
}

Node& Node::set_default(std::string name, Node value) {
  mark_default(value, origin);
  return set(std::move(name), std::move(value));
}

void Node::erase(std::string_view name) {
  std::erase_if(children, [&](const Node& child) { return child.key == name; });
}

double Node::number() const {
  const std::optional<double> value = is_scalar() ? parse_number(text) : std::nullopt;
  if (value) return *value;
  std::string_view hint;
  if (text.find(',') != std::string::npos)
    hint = "; write decimals with a point, and no other separator";
  else if (lower_case(text).ends_with("inf"))
    hint = "; only a selector's box and 'until' can be infinite";
  else if (!text.empty() && is_digit(text[0]))
    hint = "; write a plain number, with no unit or formula";
  fail("expected a finite number, found {}{}", shown(), hint);
}

std::optional<double> Node::number_at(std::string_view name) const {
  const Node* entry = find(name);
  return entry != nullptr ? std::optional(entry->number()) : std::nullopt;
}

bool Node::boolean() const {
  const std::optional<bool> value = is_scalar() ? parse_boolean(text) : std::nullopt;
  if (!value) fail("expected true or false, found {}", shown());
  return *value;
}

Vec3 Node::direction() const {
  const double largest = largest_magnitude(vector());
  if (largest == 0) fail("(0, 0, 0) is no direction; give a vector that is not zero");
  return normalized(vector() / largest);
}

std::string Node::label() const { return path && !path->empty() ? *path : "the scene"; }

std::string Node::shown() const {
  if (is_scalar()) return in_quotes(text);
  if (is_list()) return fmt::format("a list of {}", children.size());
  if (is_array()) return fmt::format("an array of {}", fmt::join(array->shape, " x "));
  return is_map() ? "a map" : "no value";
}

void Node::fail(std::string_view problem) const {
  origin.fail(path && !path->empty() ? fmt::format("{}: {}", *path, problem) : problem);
}

Node make_scalar(std::string text, Origin origin) {
  return {.kind = Node::Kind::scalar, .text = std::move(text), .origin = std::move(origin)};
}

std::optional<double> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool separates =
        text[i] == '_' && i > 0 && i + 1 < text.size() && is_digit(text[i - 1]) && is_digit(text[i + 1]);
    if (!separates) plain += text[i];
  }
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (error != std::errc() || end != plain.data() + plain.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = lower_case(trimmed(text));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

std::string in_quotes(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 80);
  while (length < text.size() && (text[length] & 0xC0) == 0x80) ++length;  // keep a UTF-8 character whole
  std::string result = "'";
  for (const unsigned char c : text.substr(0, length)) {
    result += c < ' ' || c == 0x7F ? fmt::format("\\x{:02x}", c) : std::string(1, char(c));
  }
  return result + (length < text.size() ? "...'" : "'");
}

std::string listed(const std::vector<std::string>& words, std::string_view last) {
  constexpr std::size_t most = 20;
  std::string result;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i == most) return fmt::format("{} {} {} more", result, last, words.size() - most);
    if (i > 0) result += i + 1 == words.size() ? fmt::format(" {} ", last) : ", ";
    result += words[i];
  }
  return result;
}

std::string shown(const Vec3& vector) {
  return fmt::format("({:g}, {:g}, {:g})", vector.x, vector.y, vector.z);
}

}  // namespace lissom::scene
