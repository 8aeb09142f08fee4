#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "io/helpers.h"
#include "io/locations.h"

namespace cleave {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

/// Runs in an empty folder of its own.
class Files : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(::mkdtemp(folder_.data()), nullptr);
    fs::current_path(folder_);
  }
  void TearDown() override {
    fs::current_path(previous_);
    fs::remove_all(folder_);
  }

  static void write(const fs::path& path, std::string_view bytes = "x\n") {
    if (path.has_parent_path()) fs::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary | std::ios::app) << bytes;
  }
  static Names found(const Names& locations) {
    Names names;
    for (const auto& input : find_inputs(locations)) names.push_back(input->name());
    return names;
  }
  static std::shared_ptr<Input> one(const std::string& location) {
    return find_inputs(Names{location}).at(0);
  }

  std::string folder_ = testing::TempDir() + "cleave-io-XXXXXX";
  fs::path previous_ = fs::current_path();
};

TEST_F(Files, LocationsExpandInOrderAndEachFileOnce) {
  for (const char* path : {"d/b.csv", "d/a.csv", "d/_SUCCESS", "d/.a.crc", "d/_tmp/t.csv",
                           "d/s/c.csv", "d/s/u/e.txt", "x[1].csv", "x1.csv", "q[2]/f.csv"}) {
    write(path);
  }
  fs::create_directory_symlink("..", "d/s/loop");
  fs::create_symlink("x1.csv", "soft");
  fs::create_hard_link("x1.csv", "hard");
  const Names all{"d/a.csv", "d/b.csv", "d/s/c.csv", "d/s/u/e.txt"};
  const std::vector<std::pair<Names, Names>> cases{
      {{"d"}, all},
      {{"d/"}, all},
      {{"d/**"}, all},
      {{"d/*"}, all},
      {{"d/*.csv"}, {"d/a.csv", "d/b.csv"}},
      {{"d/**/*.csv"}, {"d/a.csv", "d/b.csv", "d/s/c.csv"}},
      {{"**/**/e.txt"}, {"d/s/u/e.txt"}},
      {{"?/s/c.csv"}, {"d/s/c.csv"}},
      {{"d/b.csv", "d/*.csv", "./d/a.csv"}, {"d/b.csv", "d/a.csv"}},
      {{"x1.csv", "soft", "hard", "./hard"}, {"x1.csv", "hard"}},
      {{"d/_SUCCESS"}, {"d/_SUCCESS"}},
      {{"x[1].csv"}, {"x[1].csv"}},
      {{"x[0-9].csv"}, {"x1.csv"}},
      {{"q[2]/*.csv"}, {"q[2]/f.csv"}},
      {{folder_ + "/x?.csv"}, {folder_ + "/x1.csv"}},
  };
  for (const auto& [locations, names] : cases) EXPECT_EQ(found(locations), names) << locations[0];
}

TEST_F(Files, ALocationMustMatchSomething) {
  fs::create_directory("empty");
  for (const char* location : {"missing.csv", "*.csv", "empty", "nowhere/*.csv"}) {
    EXPECT_TRUE(mentions(failure_of(ErrorKind::kIo, [&] { found({location}); }), location));
  }
}

TEST_F(Files, PlainTextIsSeekableAndStartsAfterItsMark) {
  write("a.csv", "\xEF\xBB\xBFid\n17\n");
  const auto text = one("a.csv")->open({});
  EXPECT_TRUE(text->seekable());
  EXPECT_TRUE(text->has_byte_order_mark());
  EXPECT_EQ(text->size(), 6);
  EXPECT_EQ(read_all(*text), "id\n17\n");
  EXPECT_EQ(text->source_of(3, 5).offset, 6);
  EXPECT_EQ(text->source_of(3, 5).bytes, "17");
  EXPECT_EQ(read_all(*one("a.csv")->open({.binary = true})), "\xEF\xBB\xBFid\n17\n");
}

TEST_F(Files, WhatAFileGainsIsNotRead) {
  for (const std::string before : {"", "old\n"}) {
    const std::string path = before.empty() ? "empty" : "full";
    write(path, before);
    const auto input = one(path);
    write(path, "new\n");
    EXPECT_EQ(input->stored_size(), before.size());
    EXPECT_EQ(read_all(*input->open({})), before);
  }
}

TEST_F(Files, AFileThatShrinksOrIsReplacedIsAnError) {
  write("a.csv", numbered_lines(5000));
  const auto input = one("a.csv");
  const auto read = [&] { read_all(*input->open({})); };
  fs::resize_file("a.csv", 4000);
  EXPECT_TRUE(mentions(failure_of(ErrorKind::kIo, read), "a.csv shrank"));
  write("b.csv", numbered_lines(6000));
  fs::rename("b.csv", "a.csv");
  EXPECT_TRUE(mentions(failure_of(ErrorKind::kIo, read), "a.csv was replaced"));
}

TEST_F(Files, AFileWithAMadeUpSizeIsReadWhole) {
  EXPECT_TRUE(read_all(*one("/proc/self/status")->open({})).starts_with("Name:"));
}

TEST_F(Files, RedirectedStandardInputStartsWhereTheShellLeftIt) {
  write("a.csv", "title\nid\n1\n");
  const int saved = ::dup(STDIN_FILENO);
  const int file = ::open("a.csv", O_RDONLY);
  ::lseek(file, 6, SEEK_SET);
  ::dup2(file, STDIN_FILENO);
  const Inputs inputs = find_inputs(Names{"-"});
  EXPECT_EQ(read_all(*inputs[0]->open({})), "id\n1\n");
  failure_of(ErrorKind::kUsage, [&] { refuse_to_replace_input("a.csv", inputs); });
  ::dup2(saved, STDIN_FILENO);
  ::close(saved);
  ::close(file);
}

TEST_F(Files, ANamedPipeIsReadTwiceThoughItsWriterComesLate) {
  ASSERT_EQ(::mkfifo("fifo", 0600), 0);
  const std::string lines = numbered_lines(3'000'000);
  const auto input = one("fifo");
  const std::jthread writer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    write("fifo", lines);
  });
  EXPECT_TRUE(read_all(*input->open({})) == lines);
  const auto again = input->open({});
  EXPECT_TRUE(again->seekable());
  EXPECT_TRUE(read_all(*again) == lines);
}

TEST_F(Files, CancellingEndsAWaitForASilentPipe) {
  ASSERT_EQ(::mkfifo("fifo", 0600), 0);
  Control control;
  const std::jthread user([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    control.cancelled = true;
  });
  failure_of(ErrorKind::kCancelled, [&] { read_all(*one("fifo")->open({.control = &control})); });
}

TEST_F(Files, AnOutputMayNotReplaceAnInput) {
  write("in/deep/a.csv");
  write("other/b.csv");
  fs::create_symlink("in/deep/a.csv", "soft");
  fs::create_hard_link("in/deep/a.csv", "hard");
  for (const char* location : {"in", "soft"}) {
    const Inputs inputs = find_inputs(Names{location});
    for (const char* path : {"in/deep/a.csv", "soft", "hard", "in", "in/deep/", "."}) {
      SCOPED_TRACE(path);
      failure_of(ErrorKind::kUsage, [&] { refuse_to_replace_input(path, inputs); });
    }
    for (const char* path : {"new.csv", "in/deep/new.csv", "other", "other/b.csv", "/dev/null"}) {
      EXPECT_NO_THROW(refuse_to_replace_input(path, inputs)) << path;
    }
  }
}

TEST(Pipes, TheLastPassReplaysWhatWasKeptAndKeepsNoMore) {
  const std::string lines = numbered_lines(4'000'000);
  const auto input = trickle(lines, 70'001);
  std::string head(1'500'000, '\0');
  ASSERT_EQ(input->open({})->read_at(0, head), head.size());
  EXPECT_TRUE(read_all(*input->open({.may_reopen = false})) == lines);
  EXPECT_TRUE(mentions(failure_of(ErrorKind::kIo, [&] { read_all(*input->open({})); }),
                       "cannot be read a second time"));
}

TEST(Pipes, AnExceptionFromTheSourceReachesEveryPass) {
  int calls = 0;
  const auto input = stream_input("pipe", [&](std::span<char> out, const Control*) {
    if (++calls == 3) throw std::domain_error("gone");
    std::ranges::fill(out, 'x');
    return calls > 3 ? 0 : out.size();
  });
  EXPECT_THROW(read_all(*input->open({})), std::domain_error);
  EXPECT_THROW(read_all(*input->open({})), std::domain_error);
}

}  // namespace
}  // namespace cleave
