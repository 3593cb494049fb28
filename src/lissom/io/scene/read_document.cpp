#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>
#include <yaml-cpp/parser.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "lissom/base/unicode.hpp"
#include "lissom/io/scene/document.hpp"

namespace lissom::scene {
namespace {

[[noreturn]] void fail_too_deep(const Origin& origin) {
  origin.fail("lists and maps nest more than {} deep, which is the limit", max_document_depth);
}

/// Replaces a map's `<<` entry by the entries that it brings. The map's own win, and then the earlier.
void merge(Node& map) {
  const Node* entry = map.find("<<");
  if (entry == nullptr) return;
  std::vector<Node> sources = entry->is_list() ? entry->children : std::vector{*entry};
  map.erase("<<");
  std::set<std::string> present;
  for (const Node& child : map.children) present.insert(child.key);
  for (Node& source : sources) {
    if (!source.is_map()) source.origin.fail("'<<' merges maps, but found {}", source.shown());
    for (Node& child : source.children) {
      if (present.insert(child.key).second) map.children.push_back(std::move(child));
    }
  }
}

void refuse_repeats(const Node& map) {
  std::map<std::string_view, const Node*> seen;
  for (const Node& child : map.children) {
    const auto [first, is_new] = seen.emplace(child.key, &child);
    if (is_new) continue;
    child.origin.fail("the key {} is repeated (first at {}); keep one of them", in_quotes(child.key),
                      first->second->origin.text());
  }
}

/// Builds the tree from the parser's events, which unlike yaml-cpp's own tree show repeated keys and let us
/// count what aliases cost.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string source, bool has_lines)
      : source_(std::make_shared<const std::string>(std::move(source))), has_lines_(has_lines) {}

  Origin origin(const YAML::Mark& mark) const { return {source_, has_lines_ ? mark.line + 1 : 0}; }

  Node take_root() {
    if (root_.is_null()) root_.origin = origin(YAML::Mark::null_mark());
    return std::move(root_);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // The parser finds empty documents without end in some broken texts, such as a stray comma.
    if (++documents_ > 8) origin(mark).fail("this is not valid YAML or JSON: unexpected text after the end");
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish(start(Node::Kind::null, mark, "?"), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) origin(mark).fail("this alias lies inside the value that it stands for");
    charge(found->second, open_.size(), origin(mark));
    Node copy = found->second;
    copy.origin = origin(mark);
    finish(std::move(copy), YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (tag == "tag:yaml.org,2002:null") return OnNull(mark, anchor);
    Node node = start(Node::Kind::scalar, mark, tag);
    if (!is_utf8(value)) node.origin.fail("this text is not valid UTF-8; save the scene as UTF-8");
    node.text = value;
    finish(std::move(node), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back({start(Node::Kind::list, mark, tag), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open_.push_back({start(Node::Kind::map, mark, tag), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    std::optional<Node> key;  ///< in a map, the key that waits for its value
  };

  Node start(Node::Kind kind, const YAML::Mark& mark, const std::string& tag) {
    Node node{.kind = kind, .origin = origin(mark)};
    if (open_.empty() && !root_.is_null() && !node.is_null())
      node.origin.fail("a second document starts here, but a scene is one document");
    constexpr std::string_view prefix = "tag:yaml.org,2002:";
    constexpr std::array<std::string_view, 13> plain{"",      "?",    "!",           "str",       "int",
                                                     "float", "bool", "null",        "timestamp", "merge",
                                                     "seq",   "map",  "python/tuple"};
    const std::string name = tag.starts_with(prefix) ? tag.substr(prefix.size()) : tag;
    if (std::ranges::count(plain, name) == 0)
      node.origin.fail("the YAML tag {} has no meaning in a scene; write a plain value", in_quotes(name));
    charge(node, open_.size(), node.origin);
    return node;
  }

  void charge(const Node& node, std::size_t depth, const Origin& where) {
    if (depth > max_document_depth) fail_too_deep(where);
    // A long text counts as the values whose memory it takes.
    values_ += 1 + (node.key.size() + node.text.size()) / sizeof(Node);
    if (values_ > max_document_values) {
      where.fail("the scene holds more than {} values with its aliases written out, which is the limit",
                 max_document_values);
    }
    for (const Node& child : node.children) charge(child, depth + 1, where);
  }

  void close() {
    Open last = std::move(open_.back());
    open_.pop_back();
    if (last.node.is_map()) {
      refuse_repeats(last.node);
      merge(last.node);
    }
    finish(std::move(last.node), last.anchor);
  }

  void finish(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(node, 0, node.origin);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      if (!node.is_null()) root_ = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.node.is_map()) {
      if (!parent.key) {
        if (!node.is_scalar()) node.origin.fail("expected a key, found {}", node.shown());
        parent.key = std::move(node);
        return;
      }
      node.key = std::move(parent.key->text);
      node.origin = parent.key->origin;
      parent.key.reset();
    }
    parent.node.children.push_back(std::move(node));
  }

  std::shared_ptr<const std::string> source_;
  bool has_lines_;
  int documents_ = 0;
  std::size_t values_ = 0;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  Node root_;
};

/// The scanner holds every open bracket before the parser sees the first, so a flood of them is stopped here.
bool is_bracket_flood(std::string_view text) {
  int open = 0;
  for (const char c : text) {
    open = std::max(0, open + int(c == '[' || c == '{') - int(c == ']' || c == '}'));
    if (open > 10'000) return true;
  }
  return false;
}

std::string syntax_hint(const std::string& text, const YAML::Mark& mark) {
  std::istringstream lines(text);
  std::string line;
  for (int i = 0; i <= mark.line; ++i) std::getline(lines, line);
  const std::string_view indent = std::string_view(line).substr(0, line.find_first_not_of(" \t"));
  if (indent.find('\t') != std::string::npos) return "indent with spaces, not tabs";
  if (line.starts_with("```")) return "remove the ``` lines around the scene";
  if (text.find("\xC2\xA0") != std::string::npos) return "replace the no-break spaces in it by plain ones";
  if (text.find("// ") != std::string::npos) return "a comment starts with #, not //";
  if (line.find('\\') != std::string::npos) return "write paths with /, or in single quotes";
  return "check the indentation, brackets and quotes here and just above";
}

Node parse(const std::string& text, TreeBuilder builder) {
  if (is_bracket_flood(text)) fail_too_deep(builder.origin(YAML::Mark::null_mark()));
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    builder.origin(error.mark)
        .fail("this is not valid YAML or JSON ({}); {}", in_quotes(error.msg), syntax_hint(text, error.mark));
  }
  return builder.take_root();
}

std::string read_text(const std::filesystem::path& file) {
  const Origin origin{std::make_shared<const std::string>(file.string())};
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored))
    origin.fail("this is a folder; name the scene file in it");
  std::ifstream stream(file, std::ios::binary);
  if (!stream) origin.fail("cannot open the scene: " + std::generic_category().message(errno));
  std::string text;
  std::array<char, 16384> block{};
  while (stream) {
    stream.read(block.data(), block.size());
    text.append(block.data(), stream.gcount());
    if (text.size() > max_document_bytes)
      origin.fail("the scene is larger than {} MiB, which is the limit", max_document_bytes >> 20);
  }
  if (stream.bad()) origin.fail("cannot read the scene");
  return text;
}

/// JSON escapes a character beyond U+FFFF as two surrogates, and YAML as one \U with eight digits.
std::string join_surrogates(std::string_view json) {
  const auto escaped = [&](std::size_t at) {
    unsigned code = 0;
    if (at + 6 <= json.size() && json.substr(at, 2) == "\\u")
      std::from_chars(json.data() + at + 2, json.data() + at + 6, code, 16);
    return code;
  };
  std::string text;
  for (std::size_t at = 0; at < json.size();) {
    const unsigned high = escaped(at) - 0xD800, low = escaped(at + 6) - 0xDC00;
    const bool is_pair = high < 0x400 && low < 0x400;
    const std::size_t length = is_pair ? 12 : json[at] == '\\' ? 2 : 1;
    if (is_pair)
      text += fmt::format("\\U{:08X}", 0x10000 + (high << 10) + low);
    else
      text += json.substr(at, length);
    at += length;
  }
  return text;
}

}  // namespace

Node read_document(const std::filesystem::path& file) {
  std::string text = read_text(file);
  const bool is_wide = text.find('\0') != std::string::npos;
  if (!is_wide && text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  if (lower_case(file.extension().string()) == ".json") text = join_surrogates(text);
  return parse(text, TreeBuilder(file.string(), true));
}

Node parse_value(const std::string& text, std::string source) {
  return parse(text, TreeBuilder(std::move(source), false));
}

}  // namespace lissom::scene
