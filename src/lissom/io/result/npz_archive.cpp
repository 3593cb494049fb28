#include "lissom/io/result/npz_archive.hpp"

#include <fmt/ranges.h>
#include <zip.h>

#include <cstring>
#include <deque>
#include <memory>

#include "lissom/io/result/atomic_file.hpp"

namespace lissom {
namespace {

std::string numpy_type(const Array& array) {
  switch (array.type) {
    case Scalar::boolean: return "|b1";
    case Scalar::uint8: return "|u1";
    case Scalar::int32: return "<i4";
    case Scalar::float32: return "<f4";
    case Scalar::float64: return "<f8";
    case Scalar::text: break;
  }
  return fmt::format("<U{}", array.text_length);
}

/// NPY 1.0: a signature, the length of what follows, and a Python dict padded to a multiple of 64 bytes.
std::string npy_header(const Array& array) {
  constexpr std::string_view signature("\x93NUMPY\x01\x00", 8);
  std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", numpy_type(array),
                  fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  text.append(63 - (signature.size() + 2 + text.size()) % 64, ' ');
  text += '\n';
  return std::string(signature) + char(text.size() % 256) + char(text.size() / 256) + text;
}

/// One end of libzip's work. No exception may cross the C library, so the first is kept for afterwards.
struct Source {
  std::function<zip_int64_t(zip_source_cmd_t command, void* data, zip_uint64_t length)> serve;
  std::exception_ptr& failure;

  static zip_int64_t call(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& source = *static_cast<Source*>(self);
    if (command == ZIP_SOURCE_ERROR) {
      const std::array<int, 2> codes{ZIP_ER_INTERNAL, 0};
      std::memcpy(data, codes.data(), sizeof codes);
      return sizeof codes;
    }
    try {
      return source.serve(command, data, length);
    } catch (...) {
      if (!source.failure) source.failure = std::current_exception();
      return -1;
    }
  }
};

zip_int64_t report_size(void* data, std::uint64_t size) {
  auto& status = *static_cast<zip_stat_t*>(data);
  zip_stat_init(&status);
  status.valid = ZIP_STAT_SIZE;
  status.size = size;
  return sizeof status;
}

/// An array, read as an NPY file.
struct Member {
  Array array;
  std::string bytes = npy_header(array);
  std::uint64_t size = bytes.size() + array.byte_count();
  std::size_t taken = 0, next_piece = 0;

  zip_int64_t operator()(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT: return report_size(data, size);
      case ZIP_SOURCE_READ: return read(static_cast<char*>(data), length);
      case ZIP_SOURCE_CLOSE:
        std::string().swap(bytes);
        array.append_piece = nullptr;
        return 0;
      default: return 0;
    }
  }

  zip_int64_t read(char* target, std::size_t length) {
    while (taken == bytes.size() && next_piece < array.pieces) {
      bytes.clear();
      taken = 0;
      array.append_piece(next_piece++, bytes);
    }
    const std::size_t count = bytes.copy(target, length, taken);
    taken += count;
    return zip_int64_t(count);
  }
};

/// The archive, which starts empty. libzip goes back to a member's header once it knows the checksum.
struct Destination {
  AtomicFile& file;
  zip_int64_t position = 0;

  zip_int64_t operator()(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT: return report_size(data, 0);
      case ZIP_SOURCE_TELL_WRITE: return position;
      case ZIP_SOURCE_SEEK_WRITE:
        position = zip_source_seek_compute_offset(position, file.size(), data, length, nullptr);
        return position < 0 ? -1 : 0;
      case ZIP_SOURCE_WRITE: return write({static_cast<const char*>(data), length});
      default: return 0;
    }
  }

  zip_int64_t write(std::string_view bytes) {
    const std::string_view overlap = bytes.substr(0, file.size() - position);
    if (!overlap.empty()) file.patch(position, overlap);
    file.write(bytes.substr(overlap.size()));
    position += zip_int64_t(bytes.size());
    return zip_int64_t(bytes.size());
  }
};

using Zip = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Zip open_archive(Source& destination) {
  zip_source_t* source = zip_source_function_create(Source::call, &destination, nullptr);
  Zip archive(source ? zip_open_from_source(source, ZIP_TRUNCATE, nullptr) : nullptr, zip_discard);
  if (archive) return archive;
  zip_source_free(source);
  throw std::bad_alloc();
}

bool add_member(zip_t* archive, const std::string& name, Source& member) {
  constexpr zip_uint16_t first_of_january_1980 = 1 << 5 | 1;
  zip_source_t* source = zip_source_function(archive, Source::call, &member);
  const zip_int64_t index = source ? zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8) : -1;
  if (index < 0) zip_source_free(source);
  return index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, first_of_january_1980, 0) == 0;
}

}  // namespace

void write_npz(const std::filesystem::path& output, std::span<const Array> arrays) {
  AtomicFile file(output);
  std::exception_ptr failure;
  Source destination{Destination{file}, failure};
  std::deque<Source> members;
  Zip archive = open_archive(destination);
  const bool is_listed = std::ranges::all_of(arrays, [&](const Array& array) {
    return add_member(archive.get(), array.name + ".npy",
                      members.emplace_back(Source{Member{array}, failure}));
  });
  const bool is_closed = is_listed && zip_close(archive.get()) == 0;
  if (is_closed) std::ignore = archive.release();  // closing has freed it
  if (failure) std::rethrow_exception(failure);
  if (!is_closed) {
    throw WriteError(fmt::format("cannot write '{}': {}", output.string(), zip_strerror(archive.get())));
  }
  file.commit();
}

}  // namespace lissom
