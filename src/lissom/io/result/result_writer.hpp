#pragma once

#include "lissom/io/result/contact_maps.hpp"
#include "lissom/io/result/format.hpp"

namespace lissom {

/// Whether the extension is that of a result format, in either case.
bool is_result_file(const std::filesystem::path& path);

/// Throws InputError for an unknown extension, for a link to a mesh, and as `check_writable` does.
void check_result_path(const std::filesystem::path& output,
                       std::span<const std::filesystem::path> inputs = {});

/// Streams frames to a partial file, and makes the output from it at the end. Memory grows by only 16
/// bytes a frame. Parallel loops use the enclosing ThreadPool. Members throw WriteError when the disk fails.
class ResultWriter {
 public:
  /// Throws InputError, and changes nothing, if the output cannot be made. The scene must outlive the writer.
  /// A `companion` makes no file, and gets each frame first. Its frames are kept here too, to be resumed.
  ResultWriter(const Scene& scene, const std::filesystem::path& output, Start start = Start::afresh,
               ResultWriter* companion = nullptr);

  /// For a format that makes no file. The frames wait in a temporary one, so `finish` may be called again.
  ResultWriter(const Scene& scene, std::unique_ptr<Format> format);

  ResultWriter(const ResultWriter&) = delete;
  ResultWriter& operator=(const ResultWriter&) = delete;

  /// Without `finish`, the output stays as it was, and so does the partial file if it has a frame or a
  /// checkpoint.
  ~ResultWriter();

  void add(const Frame& frame);
  std::size_t frames() const { return partial_.frames(); }

  /// Forgets the frames of later steps, and the read-outs that only those had. Its format must allow that.
  void drop_after(int step);

  /// Where the checkpoints go.
  PartialFile& partial() { return partial_; }

  /// Its part of a checkpoint. Reading changes no file; `resume` then goes on from there.
  void serialise(Archive& archive);
  void resume();

  /// Replaces the output atomically and deletes the partial file.
  void finish(const Outcome& outcome);

 private:
  std::size_t payload_size() const;

  const Scene& scene_;
  Readouts readouts_;
  ContactMaps maps_{scene_.model};
  ResultWriter* companion_ = nullptr;
  std::unique_ptr<Format> format_;
  PartialFile partial_;
  std::string payload_;
  bool is_finished_ = false;
};

}  // namespace lissom
