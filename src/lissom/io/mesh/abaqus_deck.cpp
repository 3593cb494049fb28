#include "lissom/io/mesh/abaqus_deck.hpp"

#include "lissom/io/mesh/limits.hpp"

namespace lissom::mesh_io {
namespace {

// Returns whether the line ends in a comma.
bool split_fields(std::string_view line, Fields& fields) {
  fields.clear();
  bool in_quotes = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') in_quotes = !in_quotes;
    if (i < line.size() && (line[i] != ',' || in_quotes)) continue;
    fields.push_back(unquoted(line.substr(start, i - start)));
    start = i + 1;
  }
  const bool continues = fields.back().empty();
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return continues;
}

std::string plain_name(std::string_view text) {
  std::string name = lower_case(text);
  std::erase_if(name, is_space);
  return name;
}

// A comma carries a keyword line on to the next, but some programs leave one before the data.
bool holds_parameters(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('*')) return false;
  const std::string first = plain_name(line.substr(0, line.find(',')));
  return line.find('=') != std::string_view::npos || is_one_of(first, {"generate", "internal", "unsorted"});
}

Card read_keyword(std::string_view line, Scanner& file) {
  Card card{file.over(line)};
  Fields fields;
  bool continues = split_fields(line, fields);
  card.keyword = plain_name(fields[0].substr(1));
  fields.erase(fields.begin());
  for (;;) {
    for (const std::string_view field : fields) {
      const std::size_t equals = field.find('=');
      card.parameters[plain_name(field.substr(0, equals))] =
          equals == std::string_view::npos ? "" : unquoted(field.substr(equals + 1));
    }
    if (!continues || !holds_parameters(Scanner(file).line())) return card;
    continues = split_fields(file.line(), fields);
  }
}

class DeckReader {
 public:
  explicit DeckReader(const std::filesystem::path& path) : folder_(path.parent_path()) {}

  void read(Scanner file, int depth) {
    const char* data = file.rest().data();
    const auto keep_data = [&](const char* end) {
      if (!cards.empty() && end > data)
        cards.back().data.push_back(file.over({data, std::size_t(end - data)}));
    };
    while (!file.rest().empty()) {
      const std::string_view line = trimmed(file.line());
      if (!line.starts_with('*') || line.starts_with("**")) continue;
      keep_data(line.data());
      const Card card = read_keyword(line, file);
      data = file.rest().data();
      if (card.keyword != "include") cards.push_back(card);
      if (card.keyword == "include" || (card.has("input") && is_one_of(card.keyword, {"node", "element"})))
        card.place.locate_defects([&] { include(card, depth + 1); });
    }
    keep_data(file.rest().data());
  }

  std::vector<Card> cards;

 private:
  // Abaqus looks in the job's folder. The including file's own is tried next.
  void include(const Card& card, int depth) {
    if (depth > max_include_depth)
      reject("included files nest over the limit of {} deep; does one include itself?", max_include_depth);
    if (++includes_ > max_includes) reject("the included files are over the limit of {}", max_includes);
    std::string name = card.value("input");
    std::ranges::replace(name, '\\', '/');
    for (const std::filesystem::path& path : {folder_ / name, card.place.path().parent_path() / name}) {
      std::error_code error;
      const std::filesystem::path real_path = canonical(path, error);
      if (error) continue;
      if (!loaded_.contains(real_path)) loaded_.emplace(real_path, Scanner::open(path));
      return read(loaded_.at(real_path), depth);
    }
    reject("the included file {} is missing; put it beside this one", shown(name));
  }

  std::filesystem::path folder_;
  std::map<std::filesystem::path, Scanner> loaded_;
  int includes_ = 0;
};

}  // namespace

const std::string& Card::value(const std::string& parameter) const {
  const auto found = parameters.find(parameter);
  if (found == parameters.end() || found->second.empty()) reject("*{} needs {}=", keyword, parameter);
  return found->second;
}

void Card::for_each_line(const std::function<void(const Fields&, bool)>& read) const {
  Fields fields;
  for (Scanner run : data) {
    run.locate_defects([&] {
      while (run.more()) {
        const std::string_view line = run.line();
        if (line.starts_with("**")) continue;
        const bool continues = split_fields(line, fields);
        if (!fields.empty()) read(fields, continues);
      }
    });
  }
}

std::vector<Card> read_deck(const Scanner& file) {
  DeckReader reader(file.path());
  reader.read(file, 0);
  return std::move(reader.cards);
}

}  // namespace lissom::mesh_io
