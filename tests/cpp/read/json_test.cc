// What JSON Lines gives must not depend on how it is cut, and simdjson's parser says what is JSON.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <re2/re2.h>
#include <simdjson.h>

#include <random>

#include "read/outcome.h"
#include "read/split_reading.h"

namespace cleave {
namespace {

/// Makes records whose keys come and go, and whose kinds change now and then.
class JsonMaker {
 public:
  explicit JsonMaker(unsigned seed) : random_(seed) {}

  std::string record(bool is_log) {
    std::string text = object(0, 1);
    if (!is_log) return text;
    return fmt::format(
        R"({{{},{},{},"x":{}}})",
        pick({R"("ts":1710512528)", R"("@timestamp":"2024-03-15T14:22:08Z")",
              R"("ts":1710512528,"time":"noon")"}),
        pick({R"("level":"info")", R"("log":{"level":"E","origin":1})", R"("level":"")"}),
        pick({R"("msg":"a\nb")", R"("message":"","msg":1)", R"("msg":{"a":1})"}), text);
  }

  std::string damaged(std::string text) {
    const std::string piece = pick({"", "\"", "\\", "{", "}", "[", "]", ",", ":", " ", "0", ".",
                                    "-", "e", "\t", "\xff", "\\ud800", "\x01"});
    return text.replace(below(text.size()), below(2), piece);
  }

  std::string file(bool is_log) {
    std::string text;
    for (std::size_t rows = 1 + below(60); rows > 0; --rows) {
      text += below(12) == 0 ? damaged(record(is_log)) : record(is_log);
      text += pick({"\n", "\n", "\n", "\r\n", "\n\n"});
    }
    return text;
  }

  std::size_t below(std::size_t count) { return random_() % count; }

 private:
  std::string pick(const std::vector<std::string>& choices) {
    return choices[below(choices.size())];
  }

  std::string object(int depth, std::size_t path) {
    std::string text;
    for (std::size_t key = 0; key < 6; ++key) {
      if (below(key < 4 ? 2 : 20) > 0) continue;
      text += fmt::format(R"({}"{}{}":{})", text.empty() ? "" : pick({",", " , "}),
                          key == 2 ? "a_key_of_many_letters_" : "k", below(300) == 0 ? 0 : key,
                          value(depth + 1, path * 5 + key));
    }
    return "{" + text + "}";
  }

  std::string value(int depth, std::size_t path) {
    if (below(10) == 0) return "null";
    switch ((below(150) == 0 ? below(7) : path) % (depth < 4 ? 7 : 4)) {
      case 0:
        return below(40) == 0 ? pick({"-0.25", "1e3", "123456789.123456789"})
                              : std::to_string(below(999));
      case 1:
        return pick({R"("")", R"("x")", R"("\"\\")", R"("\u00e9}")"});
      case 2:
        return below(40) == 0 ? R"("never")" : R"("2024-03-01")";
      case 3:
        return pick({"true", "false"});
      case 5: {
        std::string items;
        for (std::size_t count = below(4); count > 0; --count) {
          items += (items.empty() ? "" : ",") + value(depth + 1, path * 3 + 5);
        }
        return "[" + items + "]";
      }
      default:
        return object(depth, path);
    }
  }

  std::mt19937 random_;
};

TEST(Json, GivesTheSameHoweverItIsCut) {
  for (unsigned seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    JsonMaker maker(seed);
    const bool is_log = seed % 3 == 0;
    // The planner looks at the start of only some files, so the passes learn the rest.
    std::vector<std::string> files(14, is_log ? R"({"ts":1710512528,"level":"I","msg":""})" : "{}");
    files[6] += "\n" + maker.file(is_log);
    files[13] += "\n" + maker.file(is_log);
    Options options{.from = is_log ? "log" : "jsonl", .provenance = true};
    if (seed % 4 == 1) options.schema = "k0:array<int>,k3:string";
    const bool keeps_rejects = seed % 5 > 0;
    const Outcome wanted = read_with(read_into, files, options, {}, keeps_rejects);
    if (keeps_rejects) {
      ASSERT_GE(wanted.rows.size(), files.size()) << wanted.summary;
    }
    const Cuts cuts{static_cast<unsigned>(1 + maker.below(3)), 1 + maker.below(900),
                    1 + maker.below(400), maker.below(2) * maker.below(200)};
    expect_same(read_with(read_into, files, options, cuts, keeps_rejects), wanted);
  }
}

TEST(Json, SplitsGiveWhatOneReadGives) {
  for (unsigned seed = 0; seed < 30 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    JsonMaker maker(seed);
    const std::string text = "{}\n" + maker.file(seed % 2 == 0);
    const Options options{.from = seed % 2 == 0 ? "log" : "jsonl", .provenance = true};
    SplitReading reading{{.most_bytes = 100 + 40 * seed}};
    reading.compare({text}, options, {}, /*keeps_rejects=*/seed % 5 != 0);
    reading.compare({text, "", "{\"late\":[1]}\n", text}, options);
  }
}

TEST(Json, TakesWhatSimdjsonTakes) {
  JsonMaker maker(1);
  simdjson::dom::parser parser;
  std::size_t refused = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string line = maker.damaged(maker.record(false));
    const Outcome outcome = read_text("{\"id\":0}\n" + line + "\n", {.from = "jsonl"});
    const simdjson::error_code fault = parser.parse(line).get_object().error();
    const bool is_twice =
        !outcome.rejects.empty() && outcome.rejects[0].find("twice") != std::string::npos;
    // It refuses numbers that no double holds, and allows a key twice.
    if (is_twice || (fault != simdjson::SUCCESS && RE2::PartialMatch(line, R"(e\d{3}|\d{19})")))
      continue;
    refused += outcome.rejects.size();
    ASSERT_EQ(outcome.rejects.empty(), fault == simdjson::SUCCESS) << line << outcome.summary;
    // Damage may leave two objects on the line, but neither is a record.
    ASSERT_EQ(outcome.rows.size(), fault == simdjson::SUCCESS ? 2U : 1U) << line;
  }
  EXPECT_GT(refused, 1000U);
}

}  // namespace
}  // namespace cleave
