// Reading a file word by word or number by number, as text or as binary.
#pragma once

#include <bit>
#include <filesystem>
#include <memory>

#include "lissom/base/error.hpp"
#include "lissom/io/mesh/text.hpp"
#include "lissom/math/vector.hpp"

namespace lissom::mesh_io {

/// How a binary file stores a number.
struct NumberType {
  enum Kind : std::uint8_t { signed_integer, unsigned_integer, floating } kind;
  std::uint8_t bytes;
};

inline constexpr NumberType int32{NumberType::signed_integer, 4}, int64{NumberType::signed_integer, 8},
    uint32{NumberType::unsigned_integer, 4}, uint64{NumberType::unsigned_integer, 8},
    float32{NumberType::floating, 4}, float64{NumberType::floating, 8};

/// The type that VTK or PLY calls by this name, in any case.
NumberType number_type(std::string_view name);

/// A position in a file that is held in memory; copies share the bytes. Reading throws Defect where the
/// file ends or holds something else.
class Scanner {
 public:
  /// Loads the whole file. Passes over a byte-order mark, and turns UTF-16 into UTF-8.
  static Scanner open(const std::filesystem::path& path);
  Scanner(std::filesystem::path path, std::string bytes);

  const std::filesystem::path& path() const { return file_->path; }
  std::string_view rest() const { return {at_, std::size_t(end_ - at_)}; }

  /// A scanner of a part of this one's file.
  Scanner over(std::string_view part) const;

  /// From now on numbers with a NumberType are binary, and errors give a byte offset.
  void use_binary(std::endian order);
  bool is_binary() const { return binary_; }

  /// From now on a word that starts with # starts a comment, which runs to the end of its line.
  void allow_comments() { comments_ = true; }

  /// These pass over white space, and say whether anything else is left in the file or on the line.
  bool more();
  bool more_on_line();

  std::string_view word();
  /// Takes the next word if it is this one, which is given in lower case.
  bool accept(std::string_view keyword);
  void expect(std::string_view keyword);
  /// The rest of the line. The line's end is passed over.
  std::string_view line();
  std::string_view bytes(std::int64_t count);
  /// Moves past the next occurrence of the text, if there is one.
  bool skip_past(std::string_view text);

  std::int64_t integer();
  double real();
  std::int64_t integer(NumberType type) { return binary_ ? binary_integer(type) : integer(); }
  double real(NumberType type) { return binary_ ? binary_real(type) : real(); }
  Vec3 point(NumberType type = float64) { return {real(type), real(type), real(type)}; }
  void skip(std::int64_t count, NumberType type);

  /// Checks a header's count of `items`, each of at least `numbers` numbers, against the limit and against
  /// what is left of the file, so that memory may be set aside for them.
  std::int64_t promised(std::int64_t count, std::int64_t numbers, std::string_view items) const;

  /// Runs `read`, and turns a Defect into an InputError that gives the file and the place last read.
  template <class Read>
  void locate_defects(const Read& read) const {
    try {
      read();
    } catch (const Defect& defect) {
      throw InputError(place() + ": " + defect.what());
    }
  }

 private:
  struct File {
    std::filesystem::path path;
    std::string bytes;
  };

  std::string place() const;
  std::uint64_t binary_bits(int size);
  std::int64_t binary_integer(NumberType type);
  double binary_real(NumberType type);

  std::shared_ptr<const File> file_;
  const char *at_, *end_, *last_read_;
  bool binary_ = false, big_endian_ = false, comments_ = false;
};

}  // namespace lissom::mesh_io
