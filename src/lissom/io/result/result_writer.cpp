#include "lissom/io/result/result_writer.hpp"

#include <fmt/format.h>

#include <set>

#include "lissom/base/text.hpp"
#include "lissom/base/unicode.hpp"
#include "lissom/io/mesh/read_mesh.hpp"
#include "lissom/io/result/atomic_file.hpp"

namespace lissom {
namespace {

struct KnownFormat {
  std::string_view extension, purpose;
  decltype(&npz_format) make;
};

constexpr std::array<KnownFormat, 3> known_formats{{
    {".npz", "arrays", npz_format},
    {".pvd", "ParaView", pvd_format},
    {".csv", "read-outs", csv_format},
}};

const KnownFormat* find_format(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  const auto* found = std::ranges::find(known_formats, extension, &KnownFormat::extension);
  return found == known_formats.end() ? nullptr : found;
}

/// A name that a format cannot hold must be found before the solve, not after it.
void check_names(const Scene& scene, std::span<const Readout> readouts) {
  constexpr std::size_t longest = 60000;  // a zip archive's limit is 65,535 bytes
  std::set<std::string_view> seen;
  const auto refuse = [&](std::string_view name, std::string_view reason) {
    throw InputError(fmt::format("{}: the name '{:.200}' {}; change it", scene.file.string(), name, reason));
  };
  const auto check_text = [&](std::string_view name) {
    if (!is_plain_text(name)) refuse(name, "is not UTF-8 or has a control character");
    if (name.size() > longest) refuse(name, "is too long");
  };
  for (const Body& body : scene.model.bodies) check_text(body.name);
  for (const Readout& readout : readouts) {
    check_text(readout.name);
    if (!seen.insert(readout.name).second) refuse(readout.name, "stands for two read-outs");
  }
}

std::unique_ptr<Format> checked_format(const Scene& scene, std::span<const Readout> readouts,
                                       const std::filesystem::path& output) {
  check_result_path(output, std::array{scene.file});
  check_writable(output, scene.tables);
  check_names(scene, readouts);
  return find_format(output)->make(scene, output);
}

}  // namespace

bool is_result_file(const std::filesystem::path& path) { return find_format(path) != nullptr; }

void check_result_path(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs) {
  check_writable(output, inputs);
  if (is_result_file(output)) {
    const std::filesystem::path target = follow_links(output);
    if (!is_mesh_file(target)) return;
    refuse_output(output, fmt::format("it is a link to the mesh '{}'; choose another name", target.string()));
  }
  std::string choices;
  for (const KnownFormat& format : known_formats) {
    choices += fmt::format("{}{} ({})", choices.empty() ? "" : ", ", format.extension, format.purpose);
  }
  refuse_output(output, fmt::format("the extension '{}' is unknown; use one of {}",
                                    output.extension().string(), choices));
}

ResultWriter::ResultWriter(const Scene& scene, const std::filesystem::path& output, Start start,
                           ResultWriter* companion)
    : scene_(scene),
      readouts_(scene),
      companion_(companion),
      format_(checked_format(scene, readouts_.all(), output)),
      partial_(follow_links(output), payload_size(), start) {}

ResultWriter::ResultWriter(const Scene& scene, std::unique_ptr<Format> format)
    : scene_(scene), readouts_(scene), format_(std::move(format)), partial_(format_->payload_size()) {
  check_names(scene, readouts_.all());
}

ResultWriter::~ResultWriter() {
  if (!is_finished_ && frames() == 0 && !partial_.has_checkpoint()) partial_.remove();
}

std::size_t ResultWriter::payload_size() const {
  return format_->payload_size() + (companion_ != nullptr ? companion_->payload_size() : 0);
}

void ResultWriter::add(const Frame& frame) {
  payload_.clear();
  const std::optional<StepReport> mapped = maps_.with_rigid_bodies(frame);
  format_->append_payload({frame.state, mapped ? *mapped : frame.report, frame.converged}, payload_);
  if (companion_ != nullptr) payload_ += companion_->payload_;
  partial_.append(readouts_.row(frame), payload_);
}

void ResultWriter::drop_after(int step) {
  const std::size_t column = std::ranges::find(readouts_.all(), "step", &Readout::name)->column;
  std::size_t count = frames();
  for (double last = 0; count > 0; --count) {
    partial_.read_row(count - 1, column, {&last, 1});
    if (last <= step) break;
  }
  if (count == frames()) return;
  partial_.keep_frames(count);
  readouts_.keep_columns(partial_.row_width());
  format_->go_back(partial_);
}

void ResultWriter::serialise(Archive& archive) {
  readouts_.serialise(archive);
  archive.expect(partial_.payload_size() == payload_size() &&
                 (frames() == 0 || partial_.row_width() == readouts_.row_width()));
  format_->serialise(archive);
  if (companion_ != nullptr) companion_->serialise(archive);
}

void ResultWriter::resume() {
  partial_.roll_back();
  if (companion_ == nullptr) return;
  payload_.resize(companion_->payload_size());
  for (std::size_t frame = 0; frame < frames(); ++frame) {
    partial_.read_payload(frame, format_->payload_size(), payload_);
    companion_->partial_.append(partial_.row(frame), payload_);
  }
}

void ResultWriter::finish(const Outcome& outcome) {
  format_->write({scene_, readouts_.all(), partial_, outcome});
  partial_.remove();
  is_finished_ = true;
}

}  // namespace lissom
