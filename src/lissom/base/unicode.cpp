#include "lissom/base/unicode.hpp"

#include <iconv.h>
#include <magic.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <system_error>

namespace lissom {
namespace {

struct Encoding {
  const char* name;      ///< iconv's
  std::size_t unit = 1;  ///< bytes
};

constexpr Encoding utf8{"UTF-8"},
    utf32{std::endian::native == std::endian::little ? "UCS-4LE" : "UCS-4BE", 4};

/// `mark` stands for each unit that cannot be converted, and is in the encoding `to`.
std::string converted(std::string_view bytes, Encoding from, Encoding to, std::string_view mark) {
  iconv_t opened = iconv_open(to.name, from.name);
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw std::system_error(errno, std::generic_category(), std::string("iconv cannot convert ") + from.name);
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text;
  char* in = const_cast<char*>(bytes.data());
  for (std::size_t left = bytes.size(); left > 0;) {
    char block[4096], *out = block;
    std::size_t room = sizeof block;
    const bool is_stuck = iconv(opened, &in, &left, &out, &room) == std::size_t(-1) && errno != E2BIG;
    text.append(block, out);
    if (!is_stuck) continue;
    text += mark;
    in += std::min(from.unit, left);
    left -= std::min(from.unit, left);
  }
  return text;
}

// libmagic goes by rules. A statistical detector takes the one µ or ° of a table for some other code page.
std::string encoding_of(std::string_view bytes) {
  constexpr int only_encoding =
      MAGIC_MIME_ENCODING | MAGIC_NO_CHECK_SOFT | (MAGIC_NO_CHECK_BUILTIN & ~MAGIC_NO_CHECK_ENCODING);
  const std::unique_ptr<magic_set, void (*)(magic_t)> magic(magic_open(only_encoding), magic_close);
  const bool is_ready = magic && magic_load(magic.get(), "/dev/null") == 0;  // it needs no table of formats
  const char* name = is_ready ? magic_buffer(magic.get(), bytes.data(), bytes.size()) : nullptr;
  if (name == nullptr) throw std::runtime_error("libmagic cannot be started");
  return name;
}

}  // namespace

std::string decoded(std::string bytes) {
  static const std::map<std::string, Encoding> iconv_names{
      {"iso-8859-1", {"CP1252"}},    {"unknown-8bit", {"CP1252"}},  {"utf-16le", {"UTF-16LE", 2}},
      {"utf-16be", {"UTF-16BE", 2}}, {"utf-32le", {"UTF-32LE", 4}}, {"utf-32be", {"UTF-32BE", 4}}};
  const auto name = iconv_names.find(encoding_of(bytes));
  return name == iconv_names.end() ? std::move(bytes) : converted(bytes, name->second, utf8, "?");
}

std::u32string characters_of(std::string_view text) {
  constexpr char32_t mark = U'?';
  const std::string bytes = converted(text, utf8, utf32, {reinterpret_cast<const char*>(&mark), sizeof mark});
  std::u32string characters(bytes.size() / sizeof mark, 0);
  std::memcpy(characters.data(), bytes.data(), bytes.size());
  std::ranges::replace_if(
      characters, [](char32_t code) { return code > 0x10FFFF; }, mark);
  return characters;
}

std::string utf8_of(std::u32string_view characters) {
  const std::string_view bytes(reinterpret_cast<const char*>(characters.data()), 4 * characters.size());
  return converted(bytes, utf32, utf8, "?");
}

bool is_utf8(std::string_view text) { return utf8_of(characters_of(text)) == text; }

bool is_plain_text(std::string_view text) {
  return is_utf8(text) && std::ranges::none_of(characters_of(text), [](char32_t code) {
           return code < 0x20 || code == 0xFFFE || code == 0xFFFF;
         });
}

}  // namespace lissom
