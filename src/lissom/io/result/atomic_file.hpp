#pragma once

#include <string>

#include "lissom/io/result/file.hpp"

namespace lissom {

/// Throws the InputError of an output that cannot be made.
[[noreturn]] void refuse_output(const std::filesystem::path& output, std::string_view reason);

/// Throws InputError unless `target` can be made or replaced: its folder exists and is writable, and it is
/// no folder, device or read-only file, nor the same file as one of `inputs`.
void check_writable(const std::filesystem::path& target, std::span<const std::filesystem::path> inputs = {});

/// The file that a write to `target` reaches, once links are followed. It need not exist.
std::filesystem::path follow_links(const std::filesystem::path& target);

/// A file that appears whole or not at all. It is written beside its target, which only `commit` touches.
class AtomicFile {
 public:
  /// Throws InputError as `check_writable` does. After that, failures are WriteErrors.
  explicit AtomicFile(const std::filesystem::path& target);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Appends. Small writes are gathered.
  void write(std::string_view bytes);

  /// Overwrites bytes that were appended before.
  void patch(std::uint64_t offset, std::string_view bytes);

  std::uint64_t size() const { return flushed_ + buffer_.size(); }

  /// Puts the content on the disk, and then in the target's place with the target's permissions.
  void commit();

 private:
  void flush();

  std::filesystem::path target_;
  std::filesystem::path name_;  // the file's own, while it has one
  File file_;
  std::string buffer_;
  std::uint64_t flushed_ = 0;
};

}  // namespace lissom
