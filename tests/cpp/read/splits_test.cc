// The splits of a read, one after another, must give what the whole read gives.
#include "read/splits.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "api/table_sink.h"
#include "core/strings.h"
#include "io/locations.h"
#include "read/dialect_files.h"
#include "read/generator.h"
#include "read/split_reading.h"

namespace cleave {
namespace {

TEST(Splits, GiveTheWholeRead) {
  const char* more = std::getenv("CLEAVE_TEST_SEEDS");
  const unsigned seeds = more == nullptr ? 200 : std::stoul(more);
  SplitReading reading;
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
    Generator generator(seed);
    std::vector<std::string> texts(generator.one_in(30) ? 70 : 1 + seed % 3);
    for (std::string& text : texts) text = generator.one_in(12) ? "" : generator.file();
    texts.back() = generator.file();
    Options& options = generator.options;
    options.all_text = generator.one_in(4);
    if (generator.one_in(8)) options.limit = seed % 50;
    if (generator.one_in(8)) options.skip_footer = 2;
    if (generator.one_in(8)) options.in.encoding = "latin1";
    reading.goal = {.most_bytes = generator.one_in(4) ? 100'000 : 1 + generator.cuts().chunk_bytes};
    reading.columns = std::nullopt;
    // A footer can take a whole file, and its columns with it.
    if (generator.one_in(2) && !options.skip_footer)
      reading.columns = seed % 2 == 0 ? std::vector{0} : std::vector{3, 1, 0};
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, visible(texts[0])));
    reading.compare(texts, options, generator.one_in(2) ? generator.cuts() : Cuts(),
                    !generator.one_in(8));
  }
  EXPECT_GT(reading.splits, 5 * seeds);
  EXPECT_GT(reading.unchecked_plans, 0);
}

TEST(Splits, ReadEachDialectAsPlanned) {
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
    const DialectFiles files(seed);
    SplitReading reading{.goal = {.most_bytes = seed % 5 == 0 ? 100'000 : 20 + seed}};
    if (seed % 3 == 0) reading.columns = {2, 1};
    SCOPED_TRACE(seed);
    reading.compare(files.texts, files.options, Generator(seed).cuts());
  }
}

TEST(Splits, CarryWhatTheTableRemembers) {
  const Spellings remembered = {{"decimal:3b:a", ","}, {"date_order:3b:b", "mdy"}};
  const auto read = [&](ReadJob job, Sink& sink) {
    job.spellings = remembered;
    SplitReading reading;
    const SplitPlan plan = plan_splits(job, {.most_bytes = 10}, reading.surveys_for(job));
    Spellings wanted = remembered;
    wanted.insert(
        {{"decimal:2c:a", "."}, {"escape", "none"}, {"formulas", "read"}, {"quote:2c", "\""}});
    EXPECT_EQ(plan.summary.spellings, wanted);
    job.spellings.reset();
    JoiningSink joined(sink, std::nullopt);
    for (const std::string& split : plan.splits) read_split(job, split, joined);
    return plan.summary;
  };
  EXPECT_EQ(read_with(read, {"a;b\n2.500;03/04/2024\n", "a,b\n2.5,\"2024-06-25\"\n"}, {}).rows,
            (std::vector<std::string>{"2500/2024-03-04", "2.5/2024-06-25"}));
}

TEST(Splits, APrunedColumnStillSettlesAnother) {
  SplitReading reading{.goal = {.most_bytes = 10}, .columns = std::vector{1}};
  const std::string text = "a,b\n01/02/2024,03/04/2024\n25/02/2024,05/04/2024\n";
  const auto got = read_with(std::bind_front(&SplitReading::in_splits, &reading), {text}, {});
  EXPECT_EQ(got.rows, (std::vector<std::string>{"2024-04-03", "2024-04-05"}));
  EXPECT_EQ(reading.splits, 2);
}

TEST(Splits, ServeEveryFormat) {
  SplitReading reading{.goal = {.most_bytes = 12}};
  std::string lines;
  std::string frames;
  for (int row = 0; row < 40; ++row) {
    lines += row % 9 == 8 ? "?\n" : fmt::format("{:02} ab\n", row + 10);
    frames += "\2ab\1c";
  }
  reading.compare({lines}, Options().set("regex", "(?P<n>\\d+) (?P<word>\\w+)"));
  reading.compare({lines}, Options().set("widths", "3,2").set("header-rows", "0"));
  reading.compare({frames}, Options()
                                .set("from", "framed")
                                .set("length-prefix", "u8")
                                .set("schema", "a:string,b:binary"));
  EXPECT_GT(reading.splits, 30);
}

TEST(Splits, ShareTheTemplatesOfTheWholeInput) {
  std::string text = "id,message\n";
  for (const char* name : {"ann", "bob", "eve"})
    text += std::string("1,sent to ") + name + " again\n";
  SplitReading reading{{.most_bytes = 10, .least_bytes = 1}};
  const Options options = Options().set("templates", "message");
  reading.compare({text}, options);
  reading.compare({text}, Options(options).set("columns", "template,id"));
  reading.columns = {2, 0};
  const Outcome got =
      read_with(std::bind_front(&SplitReading::in_splits, &reading), {text}, options);
  EXPECT_EQ(got.rows, std::vector<std::string>(3, "sent to <*> again/1"));
  EXPECT_GE(reading.splits, 9);
}

TEST(Splits, FindTheirFilesAndNoticeAChange) {
  const std::string path = testing::TempDir() + "splits[1].csv";
  std::ofstream(path) << "a,b\n1,x\n2,y\n";
  const SplitPlan plan = plan_splits({.inputs = find_inputs({&path, 1})}, {});
  TableSink sink;
  EXPECT_EQ(read_split({}, plan.splits.at(0), sink, std::vector<int>()).loaded, 2);
  EXPECT_THROW(read_split({}, plan.splits[0].substr(0, 50), sink), Error);

  const auto written = std::filesystem::last_write_time(path);
  std::ofstream(path) << "a,b\n1,x\n3,y\n";
  std::filesystem::last_write_time(path, written + std::chrono::seconds(1));
  EXPECT_THROW(read_split({}, plan.splits[0], sink), Error);
  std::ofstream(path) << "a,b\n1,x\nz,y\n";
  std::filesystem::last_write_time(path, written);
  EXPECT_THROW(read_split({}, plan.splits[0], sink), Error);
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace cleave
