// Wavefront OBJ. Texture coordinates, normals and materials are not read.
#include "lissom/io/mesh/formats.hpp"

namespace lissom::mesh_io {
namespace {

// The next word of a statement, which a backslash carries on to the next line, or nothing at its end.
std::string_view next_word(Scanner& file) {
  while (file.more_on_line()) {
    std::string_view word = file.word();
    if (word.ends_with('\\') && !file.more_on_line()) {
      word.remove_suffix(1);
      file.line();
    }
    if (!word.empty()) return word;
  }
  return {};
}

template <class Read>
void for_each_statement(Scanner& file, const Read& read) {
  while (file.more()) {
    read(file.word());
    while (!next_word(file).empty()) continue;
  }
}

class FaceReader {
 public:
  FaceReader(Scanner& file, Draft& draft) : file_(file), draft_(draft) {}

  void read(std::string_view keyword) {
    if (keyword == "v") {
      ++vertices_so_far_;
    } else if (keyword == "f" || keyword == "fo") {
      read_corners();
      add_cell(Shape::polygon, corners_);
    } else if (keyword == "l" || keyword == "p") {
      read_corners();
      const Shape shape = keyword == "l" ? Shape::line : Shape::point;
      const std::size_t size = corner_count(shape);
      for (std::size_t k = 0; k + size <= corners_.size(); ++k)
        add_cell(shape, std::span(corners_).subspan(k, size));
    } else if (keyword == "g") {
      groups_.clear();
      for (auto name = next_word(file_); !name.empty(); name = next_word(file_)) groups_.emplace_back(name);
    } else if (keyword == "o") {
      groups_.clear();
      object_ = next_word(file_);
      for (auto word = next_word(file_); !word.empty(); word = next_word(file_)) (object_ += ' ') += word;
    } else if (keyword == "surf") {
      reject("free-form surfaces (surf) are not supported; export the shape as polygons");
    }
  }

 private:
  void read_corners() {
    corners_.clear();
    for (auto word = next_word(file_); !word.empty(); word = next_word(file_)) {
      const std::int64_t number = to_integer(word.substr(0, word.find('/')));
      if (number < -vertices_so_far_) reject("{} counts back past the first vertex", number);
      corners_.push_back(draft_.vertex(number < 0 ? vertices_so_far_ + 1 + number : number));
    }
  }

  void add_cell(Shape shape, std::span<const Index> corners) {
    const Index cell = draft_.add_cell(std::ssize(draft_.shapes) + 1, shape, corners);
    draft_.count_members(groups_.size());
    for (const std::string& name : groups_) draft_.group(name).cells.push_back(cell);
    if (!object_.empty()) draft_.group(object_).cells.push_back(cell);
  }

  Scanner& file_;
  Draft& draft_;
  std::int64_t vertices_so_far_ = 0;
  std::vector<Index> corners_;
  std::vector<std::string> groups_;
  std::string object_;
};

}  // namespace

void read_obj(Scanner& file, Draft& draft) {
  file.allow_comments();
  const Scanner start = file;
  // Vertices come first, since a face may use one that the file gives later.
  for_each_statement(file, [&](std::string_view keyword) {
    if (keyword != "v") return;
    const auto next = [&] { return to_real(next_word(file)); };
    draft.add_vertex(std::ssize(draft.vertices) + 1, {next(), next(), next()});
  });
  file = start;
  FaceReader faces(file, draft);
  for_each_statement(file, [&](std::string_view keyword) { faces.read(keyword); });
}

}  // namespace lissom::mesh_io
