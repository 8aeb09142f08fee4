// The result must not depend on the instruction set, the threads, or where the input is cut.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "core/simd.h"
#include "core/strings.h"
#include "read/outcome.h"

namespace cleave {
namespace {

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {
    using std::string_literals::operator""s;
    DialectOptions& in = options.in;
    in.delimiter = pick(
        {",", "\t", "||", "|||", "~|~", "[SEP]", "\0\1"s, "|", "，", "abab", std::string(64, '=')});
    in.record_end = pick({"", "", "", "\n", "\r", "\r\n", "<EOL>", "|\n", "~~", "ba"});
    in.quote = pick({"\"", "\"", "'", "þ", ""});
    in.escape = pick({"", "", "\\"});
    if (one_in(6)) in.comment = "#";
    if (one_in(8) && in.escape == "\\") in.newlines = "escape";
    in.header_rows = 1;
    options.skip = 0;
    options.provenance = true;
    options.pad = one_in(5);
    options.rejoin = one_in(5);
    options.keep_empty_rows = one_in(5);
    options.trim = one_in(8);
    if (one_in(3)) options.absorb = pick({"auto", "c0", "c1"});
    if (one_in(4)) options.schema = "c1:int";
    if (one_in(10)) options.max_record_size = 400;
    columns_ = 2 + random_() % 4;
    damage_ = one_in(3) ? 6 : 60;
  }

  std::string file() {
    std::string text;
    for (std::size_t column = 0; column < columns_; ++column) {
      text += fmt::format("{}c{}", column == 0 ? "" : *options.in.delimiter, column);
    }
    const std::string header = text += record_end();
    for (std::size_t rows = random_() % 80; rows > 0; --rows) {
      if (one_in(60)) text += header;
      for (std::size_t column = 0; column < columns_; ++column) {
        text += (column == 0 ? "" : *options.in.delimiter) + field(column);
        if (one_in(damage_)) text += hostile();
      }
      if (rows > 1 || one_in(2)) text += record_end();
    }
    return text;
  }

  Cuts cuts() {
    return {static_cast<unsigned>(1 + random_() % 3), 1 + random_() % (one_in(2) ? 100 : 2000),
            one_in(3) ? 0 : 1 + random_() % 700};
  }

  bool one_in(unsigned count) { return random_() % count == 0; }

  Options options;

 private:
  std::string pick(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }

  std::string record_end() {
    return options.in.record_end->empty() ? pick({"\n", "\r\n"}) : *options.in.record_end;
  }

  std::string hostile() {
    const std::string& delimiter = *options.in.delimiter;
    return pick({delimiter, delimiter, delimiter.substr(0, 1), record_end(), record_end(),
                 *options.in.quote, *options.in.quote, "\\", "\\\\", "\r", "\n", "#", " ", "\xff",
                 "n", "林", std::string(random_() % 70, 'x')});
  }

  std::string field(std::size_t column) {
    if (one_in(5)) return pick({"", "", "\\N"});
    if (column % 2 == 1) return fmt::format("{}{}", random_() % 5000, one_in(90) ? ".5" : "");
    const std::string& quote = *options.in.quote;
    if (quote.empty() || one_in(2)) return std::string(random_() % 12, 'w');
    std::string text = quote;
    for (std::size_t pieces = random_() % 6; pieces > 0; --pieces) {
      const std::string piece = hostile();
      if (piece != "\xff") text += piece == quote || piece == "\\" ? piece + piece : piece;
    }
    return text + quote;
  }

  std::mt19937 random_;
  std::size_t columns_;
  unsigned damage_;
};

TEST(Equivalence, EveryTargetAndCutGivesTheReferenceResult) {
  const char* more = std::getenv("CLEAVE_TEST_SEEDS");
  const unsigned seeds = more == nullptr ? 300 : std::stoul(more);
  std::size_t rows = 0;
  std::size_t rejects = 0;
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
    Generator generator(seed);
    const std::string text = generator.file();
    const bool keeps_rejects = !generator.one_in(8);
    force_simd_target("reference");
    const Outcome wanted = read_text(text, generator.options, {}, keeps_rejects);
    rows += wanted.rows.size();
    rejects += wanted.rejects.size();
    for (const std::string& target : simd_targets()) {
      const Cuts cuts = generator.cuts();
      SCOPED_TRACE(fmt::format("seed {}, {}, chunks of {}, strips of {}: {}", seed, target,
                               cuts.chunk_bytes, cuts.strip_bytes, visible(text)));
      force_simd_target(target);
      expect_same(read_text(text, generator.options, cuts, keeps_rejects), wanted);
      if (HasFailure()) break;
    }
  }
  force_simd_target("");
  EXPECT_GT(rows, 10 * seeds);
  EXPECT_GT(rejects, 2 * seeds);
}

TEST(Equivalence, HardCasesReadAlikeAtEveryOffsetOfABlock) {
  Options options;
  options.set("delimiter", "||").set("escape", "\\").set("quote", "\"").set("header-rows", "1");
  for (const std::string& target : simd_targets()) {
    force_simd_target(target);
    for (std::size_t shift = 1; shift <= 64; ++shift) {
      const std::string lead(shift, 'x');
      const Outcome got =
          read_text("a||b||c\n" + lead + "|||||y\n\"p\"\"||\n\"||\\\\||\\|||\"q\"\r\n" +
                        "5\" ||\\\\\\\n||\"\"\r\n1||2||3\n",
                    options);
      EXPECT_EQ(got.rows, (std::vector<std::string>{lead + "/∅/|y", "5\" /\\\n/", "1/2/3"}));
      EXPECT_EQ(got.rejects.size(), 1) << target << shift;
    }
  }
  force_simd_target("");
}

}  // namespace
}  // namespace cleave
