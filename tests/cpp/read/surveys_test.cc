// What surveys cost, and that they give the whole read on inputs that make them hard.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <fstream>

#include "io/locations.h"
#include "read/listing.h"
#include "read/split_reading.h"

namespace cleave {
namespace {

std::string repeated(std::size_t count, const std::function<std::string(std::size_t)>& record) {
  std::string text;
  for (std::size_t at = 0; at < count; ++at) text += record(at);
  return text;
}

std::string quoted_breaks(std::size_t rows) {
  return "id,note,price\n" + repeated(rows, [](std::size_t at) {
           return fmt::format("{0},\"first line\nsecond, line {0}\",{0}.5\n", at);
         });
}

struct Traffic {
  std::atomic<std::uint64_t> bytes = 0;
  std::atomic<std::uint64_t> opened_files = 0;
};

class WatchedInput final : public Input {
 public:
  WatchedInput(std::shared_ptr<Input> input, Traffic& traffic)
      : Input(input->name()), input_(std::move(input)), traffic_(traffic) {}

  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override {
    return input_->stored_size();
  }
  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const OpenOptions& options) override {
    if (!was_opened_.exchange(true)) ++traffic_.opened_files;
    return std::make_unique<Bytes>(input_->open_stored(options), traffic_);
  }

 private:
  struct Bytes final : StoredBytes {
    Bytes(std::unique_ptr<StoredBytes> given, Traffic& counted)
        : bytes(std::move(given)), traffic(counted) {}
    std::size_t read_some(std::uint64_t offset, std::span<char> out) override {
      const std::size_t count = bytes->read_some(offset, out);
      traffic.bytes += count;
      return count;
    }
    [[nodiscard]] std::optional<std::uint64_t> size() const override { return bytes->size(); }

    std::unique_ptr<StoredBytes> bytes;
    Traffic& traffic;
  };

  std::shared_ptr<Input> input_;
  Traffic& traffic_;
  std::atomic<bool> was_opened_ = false;
};

ReadJob watched_job(const std::vector<std::string>& texts, const Options& options,
                    Traffic& traffic) {
  ReadJob job{.options = options};
  for (const std::string& text : texts) {
    job.inputs.push_back(std::make_shared<WatchedInput>(memory_input("text", text), traffic));
  }
  return job;
}

/// Plans with surveys, and counts what the driver alone reads.
struct DriverShare {
  DriverShare(const std::vector<std::string>& texts, const Options& options) {
    Traffic others;
    SplitReading reading;
    plan = plan_splits(watched_job(texts, options, traffic), {.most_bytes = 1 << 20},
                       reading.surveys_for(watched_job(texts, options, others)));
  }

  Traffic traffic;
  SplitPlan plan;
};

constexpr std::uint64_t kSampleBytes = 1 << 20;

TEST(Surveys, LeaveTheDriverOnlySamples) {
  const DriverShare share({quoted_breaks(200'000)}, {});
  EXPECT_EQ(share.plan.summary.counts.loaded, 200'000);
  EXPECT_GT(share.plan.splits.size(), 7);
  EXPECT_LT(share.traffic.bytes, kSampleBytes);
}

TEST(Surveys, AddUpTotalsLookForEscapesAndLearnTemplates) {
  const std::string rows = "name,note,count\n" + repeated(300'000, [](std::size_t at) {
                             return fmt::format("row {0},\"sent, to {0}\",{1}\n", at, at % 2 + 1);
                           });
  const DriverShare total({rows + ",,450000\n"}, {});
  EXPECT_EQ(total.plan.summary.counts.footer_lines, 1);
  EXPECT_LT(total.traffic.bytes, kSampleBytes);

  const DriverShare escape({rows + "last,\"a \\\"b\\\", c\",1\n"}, {});
  EXPECT_EQ(std::ranges::count(escape.plan.summary.assumptions, "Spark's escapes"), 1);
  EXPECT_LT(escape.traffic.bytes, 2 * kSampleBytes);

  const DriverShare templates({rows}, Options().set("templates", "note"));
  EXPECT_EQ(templates.plan.schema->field_names().back(), "template");
  EXPECT_LT(templates.traffic.bytes, 2 * kSampleBytes);
}

TEST(Surveys, OpenManyFilesForTheDriver) {
  for (const std::string text : {"id,name\n1,a\n2,b\n", "{\"id\":1}\n{\"id\":2}\n",
                                 "2024-03-15 14:22:08 INFO up\n2024-03-15 14:22:09 WARN down\n"}) {
    const DriverShare share(std::vector(300, text), {});
    EXPECT_EQ(share.plan.summary.counts.loaded, 600);
    EXPECT_LT(share.traffic.opened_files, 25);
  }
}

TEST(Surveys, AreNotNeededForASmallInput) {
  const std::string text = quoted_breaks(1000);
  const ReadJob job{.inputs = {memory_input("text", text)}};
  SplitReading reading;
  EXPECT_EQ(plan_splits(job, {}, reading.surveys_for(job)).summary.counts.loaded, 1000);
  EXPECT_EQ(reading.rounds, 0);
}

TEST(Surveys, ReadEachRangeOnceIfTheSampleHolds) {
  SplitReading reading{{.most_bytes = 5000}};
  const std::string text = quoted_breaks(3000);
  reading.compare({text}, Options().set("schema", "id:long,note:string,price:double"));
  EXPECT_EQ(reading.rounds, 1);  // The driver sniffs one plain file.
  EXPECT_EQ(reading.read_tasks, text.size() / 5000 + 1);
}

// A read that starts inside a quoted field sees regular records for ever.
TEST(Surveys, TakeFewRoundsIfHalfTheGuessesAreWrong) {
  const std::string text = "a,b\n" + repeated(2000, [](std::size_t) { return "x,\"\ny,\"\n"; });
  const Options options =
      Options().set("header-rows", "1").set("delimiter", ",").set("quote", "\"");
  std::size_t most_rounds = 0;
  for (const std::uint64_t bytes : {131, 257, 1001}) {
    SplitReading reading{{.most_bytes = bytes}};
    reading.compare({text, text}, Options(options).set("provenance", "true"));
    most_rounds = std::max(most_rounds, reading.rounds);
    EXPECT_GT(reading.splits, 2 * text.size() / bytes);
  }
  EXPECT_EQ(most_rounds, 6);  // Sniff, guess, two retries, walk and read.
}

TEST(Surveys, ShareOutAFormatThatCannotGuess) {
  SplitReading reading{{.most_bytes = 200}};
  const std::string items =
      repeated(300, [](std::size_t at) { return fmt::format("{{\"id\":{}}},\n", at); });
  reading.compare({"[" + items + "{\"id\":1.5,\"late\":{\"a\":1}}]"}, {.provenance = true});
  reading.compare({"[" + items + "{\"id\":1}]"}, {.provenance = true});
  EXPECT_EQ(reading.rounds, 3);  // Guess, walk and read.
  EXPECT_GT(reading.read_tasks, 15);
}

TEST(Surveys, CheckATailAndNameTheLineOfAnError) {
  SplitReading reading{{.most_bytes = 300}};
  const std::string text = quoted_breaks(200);
  reading.compare({text + "(200 rows)\n", text}, {});
  reading.compare({text, text + "(201 rows)\n"}, {});
  reading.compare({text + "(200 rows)\n"}, Options().set("encoding", "gbk"));
  const std::string bad = text + "1,2\n" + text.substr(text.find('\n') + 1);
  reading.compare({bad}, {}, {}, /*keeps_rejects=*/false);
  const auto read = std::bind_front(&SplitReading::in_surveyed_splits, &reading);
  EXPECT_TRUE(read_with(read, {bad}, {}, {}, false).summary.starts_with("text, line 402: "));
}

// The size of its text is not known until a task has read it.
TEST(Surveys, FindTheTailOfALongStream) {
  SplitReading reading{{.most_bytes = 100'000}};
  const std::string text = quoted_breaks(30'000);
  const Options options = Options().set("encoding", "gbk");
  reading.compare({text + "(30000 rows)\n"}, options);
  EXPECT_EQ(reading.read_tasks, 1);
  reading.compare({text + "(30001 rows)\n"}, options);
}

TEST(Surveys, ServeLogsOfSeveralKinds) {
  const std::string traces = repeated(60, [](std::size_t at) {
    return fmt::format("2024-03-15 14:22:{:02} ERROR sent to u{} again\n\tat a.B.c(B.java:1)\n", at,
                       at % 7);
  });
  const std::string json = repeated(60, [](std::size_t at) {
    return fmt::format(R"({{"ts":1710512528,"level":"info","msg":"up","at":{{"x":{}}}}})", at) +
           '\n';
  });
  const std::string open_dates = repeated(
      20, [](std::size_t at) { return fmt::format("03/04/2024 14:22:{:02} INFO started\n", at); });
  SplitReading reading{{.most_bytes = 400}};
  reading.compare({traces}, Options().set("templates", "message"));
  reading.compare({traces, json, traces}, {.provenance = true});
  reading.compare({traces, open_dates}, Options().set("from", "log"));
}

TEST(Surveys, FillInExtentsAsTheWholeReadDoes) {
  const std::string text = quoted_breaks(100) + "7,\"half";
  const std::uint64_t earlier = quoted_breaks(10).size();
  const auto extent_after = [&](auto read) {
    SplitReading reading{{.most_bytes = 300}};
    std::vector<Extent> extents{{.begin = earlier, .whole_records_only = true}};
    const auto with_extents = [&](ReadJob job, Sink& sink) {
      job.extents = &extents;
      return (reading.*read)(job, sink);
    };
    const Outcome outcome = read_with(with_extents, {text}, {.provenance = true});
    return std::tuple(extents[0].end, extents[0].counts.loaded, outcome.rows);
  };
  const auto wanted = extent_after(&SplitReading::whole);
  EXPECT_EQ(std::get<1>(wanted), 90);
  EXPECT_EQ(extent_after(&SplitReading::in_surveyed_splits), wanted);
  EXPECT_EQ(extent_after(&SplitReading::in_ranges), wanted);
}

TEST(Surveys, ListWhatOneSearchFinds) {
  namespace fs = std::filesystem;
  const fs::path root = fs::absolute(testing::TempDir()) / fmt::format("listing-{}", ::getpid());
  for (int at = 0; at < 1200; ++at) {
    const fs::path folder = root / fmt::format("dt={}", at % 3) / fmt::format("h={}", at % 600);
    fs::create_directories(folder);
    std::ofstream(folder / fmt::format("{}{}.csv", at % 50 == 0 ? "_" : "", at)) << "a\n" << at;
  }
  std::ofstream(root / "top.csv") << "a\n1\n";
  fs::create_symlink(root / "dt=1/h=1/1.csv", root / "dt=2/h=2/link.csv");
  const auto described = [](const std::vector<LocatedFile>& files) {
    std::multiset<std::tuple<fs::path, std::uint64_t, std::string>> all;
    for (const auto& [input, pick] : files) {
      all.emplace(fs::canonical(input->name()), input->stored_size().value_or(0), input->stamp());
    }
    return all;
  };
  SplitReading reading;
  for (const auto& [below, rounds] : {std::pair{"", 1}, std::pair{"/*/h=*/*1.csv", 1},
                                      std::pair{"/**/*.csv", 1}, std::pair{"/dt=1", 0}}) {
    const std::string location = root.string() + below;
    const auto files =
        locate_with_tasks(location, false, [] { return 5U; }, reading.surveys_for({}));
    EXPECT_EQ(described(files), described(locate_files({&location, 1}))) << below;
    EXPECT_TRUE(std::ranges::is_sorted(files, {}, [](auto& file) { return file.input->name(); }));
    EXPECT_EQ(reading.rounds, rounds) << below;
    const ReadJob job{.inputs = whole_files(files), .options = Options().set("header-rows", "1")};
    EXPECT_EQ(
        plan_splits(job, {}, reading.surveys_for({.options = job.options})).summary.counts.loaded,
        files.size());
  }
  EXPECT_THROW(locate_with_tasks(
                   root / "*/*/none*", false, [] { return 5U; }, reading.surveys_for({})),
               Error);
  fs::remove_all(root);
}

}  // namespace
}  // namespace cleave
