// Wavefront OBJ. Texture coordinates and normals are not read, and materials are only named.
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

// Names are often numbered as in Pad#1 or Material #25, so only another word that starts with # is a comment.
std::string_view next_name(Scanner& file) {
  const std::string_view start = next_word(file), rest = file.rest();
  const bool goes_on =
      start.empty() ? rest.size() > 1 && is_digit(rest[1]) : start.data() + start.size() == rest.data();
  if (!rest.starts_with('#') || !goes_on) return start;
  const std::string_view tail = file.bytes(std::ranges::find_if(rest, is_space) - rest.begin());
  return {tail.data() - start.size(), start.size() + tail.size()};
}

// A name that may hold blanks.
std::string whole_name(Scanner& file) {
  std::string name(next_name(file));
  for (auto word = next_name(file); !word.empty(); word = next_name(file)) (name += ' ') += word;
  return name;
}

// Whether a statement only says how the faces look.
bool is_for_display(std::string_view keyword) {
  return is_one_of(keyword, {"vt", "vn", "s", "mtllib", "mg", "usemap", "maplib", "lod", "bevel", "c_interp",
                             "d_interp", "shadow_obj", "trace_obj"});
}

bool is_free_form(std::string_view keyword) {
  return is_one_of(keyword, {"curv", "curv2", "cstype", "deg", "parm", "vp", "bmat", "step", "end"});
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
      for (auto name = next_name(file_); !name.empty(); name = next_name(file_)) groups_.emplace_back(name);
    } else if (keyword == "o") {
      groups_.clear();
      object_ = whole_name(file_);
    } else if (keyword == "usemtl") {
      draft_.pass_over("the material " + shown(whole_name(file_)));
    } else if (keyword == "surf") {
      reject("free-form surfaces (surf) are not supported; export the shape as polygons");
    } else if (!is_for_display(keyword)) {
      draft_.pass_over(is_free_form(keyword) ? "free-form curves" : "the statement " + shown(keyword));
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
  draft.pass_over_lower_cells();
}

}  // namespace lissom::mesh_io
