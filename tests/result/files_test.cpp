#include <gmock/gmock.h>
#include <sys/stat.h>

#include <sstream>

#include "lissom/base/error.hpp"
#include "lissom/base/unicode.hpp"
#include "lissom/io/result/atomic_file.hpp"
#include "lissom/io/result/npz_archive.hpp"
#include "lissom/io/result/partial_file.hpp"
#include "support/scratch.hpp"

namespace lissom {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::Scratch;
using ::testing::ThrowsMessage;

std::string content_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::ptrdiff_t files_in(const Scratch& scratch) {
  return std::distance(fs::directory_iterator(scratch.folder()), {});
}

TEST(AtomicFile, TouchesItsTargetOnlyOnCommit) {
  const Scratch scratch;
  const fs::path target = scratch.write("result", "earlier");
  const std::string large(200000, 'x');
  AtomicFile(target).write(large);
  EXPECT_EQ(files_in(scratch), 1);

  AtomicFile file(target);
  file.write("head");
  file.write(large);
  file.write("tail");
  file.patch(1, "EA");
  EXPECT_EQ(content_of(target), "earlier");
  file.commit();
  EXPECT_EQ(content_of(target), "hEAd" + large + "tail");
  EXPECT_EQ(files_in(scratch), 1);
}

TEST(AtomicFile, WritesThroughALinkAndKeepsThePermissions) {
  const Scratch scratch;
  const fs::path target = scratch.write("result", "earlier");
  constexpr fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(target, owner_only);
  fs::create_symlink("result", scratch.folder() / "link");
  AtomicFile file(scratch.folder() / "link");
  file.write("later");
  file.commit();
  EXPECT_EQ(content_of(target), "later");
  EXPECT_TRUE(fs::is_symlink(scratch.folder() / "link"));
  EXPECT_EQ(fs::status(target).permissions(), owner_only);
}

TEST(CheckWritable, NamesTheCause) {
  const Scratch scratch;
  const std::array inputs{scratch.write("scene", "")};
  fs::create_hard_link(inputs[0], scratch.folder() / "twin");
  fs::create_symlink("loop", scratch.folder() / "loop");
  ASSERT_EQ(mkfifo((scratch.folder() / "pipe").c_str(), 0600), 0);
  for (const auto& refusal : std::vector<std::array<std::string, 2>>{{".", "is a folder"},
                                                                     {"absent/result", "no folder"},
                                                                     {"twin", "is the input"},
                                                                     {"loop", "symbolic links"},
                                                                     {"pipe", "not a regular file"}}) {
    EXPECT_THAT([&] { check_writable(scratch.folder() / refusal[0], inputs); },
                ThrowsMessage<InputError>(HasSubstr(refusal[1])));
  }
}

TEST(PartialFile, GivesBackEachRecord) {
  const Scratch scratch;
  PartialFile partial(scratch.folder() / "result", 3);
  partial.append(std::array{1.0, 2.0}, "abc");
  partial.append(std::array{3.0, 4.0}, "def");
  EXPECT_THAT(partial.row(1), ElementsAre(3, 4));
  partial.append(std::array{5.0, 6.0, 7.0}, "ghi");
  EXPECT_THAT(partial.row(1), ElementsAre(3, 4, 0));
  EXPECT_THAT(partial.row(2), ElementsAre(5, 6, 7));
  std::string bytes(2, ' ');
  partial.read_payload(0, 1, bytes);
  EXPECT_EQ(bytes, "bc");
}

TEST(PartialFile, BelongsToOneRunAtATime) {
  const Scratch scratch;
  const fs::path output = scratch.folder() / "result";
  {
    PartialFile first(output, 0);
    first.append(std::array{7.0}, "");
    EXPECT_THAT([&] { PartialFile(output, 0); }, ThrowsMessage<InputError>(HasSubstr("another run")));
    EXPECT_THAT(first.row(0), ElementsAre(7));
  }
  EXPECT_EQ(PartialFile(output, 0).frames(), 0);
}

TEST(PartialFile, LeavesAStrangerOfItsNameAlone) {
  const Scratch scratch;
  const fs::path stranger = scratch.write("result.partial", "notes");
  EXPECT_THROW(PartialFile(scratch.folder() / "result", 0), InputError);
  EXPECT_EQ(content_of(stranger), "notes");
}

TEST(Npz, AFailureMidwayLeavesTheEarlierFile) {
  const Scratch scratch;
  const fs::path target = scratch.write("result.npz", "earlier");
  const Array failing = computed_array("values", Scalar::float64, {100000}, 1, [](std::size_t row, auto) {
    if (row == 90000) throw WriteError("the disk is full");
  });
  EXPECT_THAT([&] { write_npz(target, {&failing, 1}); }, ThrowsMessage<WriteError>("the disk is full"));
  EXPECT_EQ(content_of(target), "earlier");
  EXPECT_EQ(files_in(scratch), 1);
}

TEST(Unicode, DecodesEachLengthAndRefusesWhatIsMalformed) {
  EXPECT_EQ(characters_of("aü指🦾"), U"aü指🦾");
  EXPECT_EQ(utf8_of(U"aü指🦾"), "aü指🦾");
  // A stray tail, a missing one, a long form, a surrogate, and a code beyond the last.
  for (const char* malformed : {"\x80", "\xC3", "\xC3(", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    EXPECT_FALSE(is_utf8(malformed));
    EXPECT_TRUE(is_utf8(utf8_of(characters_of(malformed))));
  }
  EXPECT_TRUE(is_plain_text("<a b>"));
  EXPECT_FALSE(is_plain_text("a\nb"));
}

TEST(Unicode, OneSignAmongNumbersIsReadInEachEncoding) {
  using namespace std::string_literals;
  EXPECT_EQ(decoded("t;x (µm)\n0;1\n"), "t;x (µm)\n0;1\n");
  EXPECT_EQ(decoded("t;x (\xB5m)\n0;1\n"), "t;x (µm)\n0;1\n");
  EXPECT_EQ(decoded("5 \x80 \x96 20 \xB0"), "5 € – 20 °");
  EXPECT_EQ(decoded("\xFF\xFE\xB5\0m\0\x3E\xD8\xBE\xDD"s), "\uFEFFµm🦾");
  EXPECT_EQ(decoded("\xFE\xFF\0\xB5\0m"s), "\uFEFFµm");
  EXPECT_EQ(decoded("\xFF\xFE\0\0\xB5\0\0\0m\0\0\0"s), "\uFEFFµm");
  EXPECT_EQ(decoded("K\xF6rper\0\1\xB5"s), "K\xF6rper\0\1\xB5"s) << "data";
}

}  // namespace
}  // namespace lissom
