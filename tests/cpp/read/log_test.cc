#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "formats/log/clock.h"
#include "formats/log/fields.h"
#include "outcome.h"

namespace cleave {
namespace {

std::string spelled_stamp(std::string_view text) {
  return std::string(LogClock({.earliest = 1'700'000'000}).read(text));
}

TEST(LogFields, LevelsHaveOneName) {
  std::string scratch;
  EXPECT_EQ(normal_level("Warning", scratch), "WARN");
  EXPECT_EQ(normal_level("50", scratch), "ERROR");
  EXPECT_EQ(normal_level("informational", scratch), "INFO");
  EXPECT_EQ(normal_level("informationxx", scratch), "INFORMATIONXX");
  EXPECT_TRUE(is_error_level("crit"));
  EXPECT_FALSE(is_error_level("warn"));
}

TEST(LogFields, DurationsAreExact) {
  EXPECT_EQ(to_milliseconds("1m3.5s"), "63500.0");
  EXPECT_EQ(to_milliseconds("250µs"), "0.25");
  EXPECT_EQ(to_milliseconds("0.007", "s"), "7.0");
  EXPECT_EQ(to_milliseconds("12"), std::nullopt);
  EXPECT_EQ(to_milliseconds("99999999999999999999h"), std::nullopt);
}

TEST(LogClock, SpellsUsualTimestamps) {
  EXPECT_EQ(spelled_stamp("15/Mar/2024:14:22:08 -0730"), "2024-03-15 14:22:08-07:30");
  EXPECT_EQ(spelled_stamp("Fri Mar 15 14:22:08 PDT 2024"), "2024-03-15 14:22:08-07:00");
  EXPECT_EQ(spelled_stamp("1710512528.5"), "2024-03-15 14:22:08.500000+00:00");
  EXPECT_EQ(spelled_stamp("20240315T142208"), "2024-03-15 14:22:08");
  EXPECT_EQ(spelled_stamp("Mar  5 12:00:00 AM"), "2024-03-05 00:00:00");
  EXPECT_EQ(spelled_stamp("2024-03-15 14:22:08:006"), "2024-03-15 14:22:08.006000");
  EXPECT_EQ(spelled_stamp("2023-02-29 14:22:08"), "");
}

TEST(LogClock, AShortNumberAfterAColonIsNoFraction) {
  LogClock clock(ClockRules{});
  EXPECT_EQ(clock.take("2024-03-15 14:22:08:6 up").spelled, "2024-03-15 14:22:08");
}

TEST(LogClock, ATimestampDoesNotDependOnTheOneBefore) {
  const std::vector<std::string> dates = {"2024-03-15 ", "2024-03-15T",  "Nov 14 ",
                                          "Nov 15 ",     "15/Mar/2024:", ""};
  const std::vector<std::string> endings = {
      "",  ",123", ",",      ", x",    ".123456789", " UTC",  " CEST", " PM", " web", " INFO",
      "Z", " Z",   "+01:00", " -0700", " - x",       " 2024", " 17",   ":6",  "-12-", "]"};
  std::mt19937 random(1);
  const auto pick = [&](const auto& from) { return from[random() % from.size()]; };
  const ClockRules rules{.earliest = 1'700'000'000};
  LogClock running(rules);
  std::string date;
  for (int round = 0; round < 100'000; ++round) {
    if (round % 50 == 0) date = pick(dates);
    const std::string text =
        fmt::format("{}{:02}:{:02}:{:02}{}{}", date, random() % 26, random() % 62, random() % 62,
                    pick(endings), random() % 4 == 0 ? pick(endings) : "");
    LogClock fresh(rules);
    const LogClock::Time wanted = fresh.take(text);
    const LogClock::Time got = running.take(text);
    ASSERT_EQ(got.size, wanted.size) << text;
    ASSERT_EQ(got.spelled, wanted.spelled) << text;
  }
}

TEST(TextLog, ResultsDoNotDependOnCutsAndNoLineIsLost) {
  const std::vector<std::string> starts = {
      "[2024-03-15 14:22:08,123] ERROR [main] a.B - ", "Mar 15 14:22:08 web1 sshd[7]: ",
      "ts=2024-03-15T14:22:08Z level=info msg=", "E0315 14:22:08.123456 1 a.go:4] "};
  const std::vector<std::string> others = {
      "\tat a.B.c(B.java:1)", "", "Caused by: x", "  ", "# remark", "\x1b[31mred\x1b[0m", "\xff"};
  std::mt19937 random(2);
  for (int round = 0; round < 120; ++round) {
    const std::string& start = starts[round % starts.size()];
    std::string text;
    std::vector<std::string> marks;
    for (int at = 0; at < 60; ++at) {
      std::string line = random() % 3 == 0 ? others[random() % others.size()] : start;
      if (random() % 12 == 0 && line == start)
        line[random() % line.size()] = "x9 [\"="[random() % 6];
      if (line.size() > 8) line += marks.emplace_back(fmt::format("m{}z", at));
      text += line + (random() % 8 == 0 ? "\r\n" : "\n");
    }
    Options options;
    options.from = "log";
    if (round % 3 == 0) options.in.comment = "#";
    options.provenance = true;
    const Outcome whole = read_text(text, options);
    std::string all;
    for (const std::string& row : whole.rows) all += row;
    for (const std::string& reject : whole.rejects) all += reject;
    for (const std::string& mark : marks)
      ASSERT_NE(all.find(mark), std::string::npos) << mark << text << whole.summary;
    expect_same(read_text(text, options, {3, 1 + random() % 400, 1 + random() % 200}), whole);
  }
}

}  // namespace
}  // namespace cleave
