// The result must not depend on the instruction set, the threads, or where the input is cut.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "core/simd.h"
#include "core/strings.h"
#include "read/dialect_files.h"
#include "read/generator.h"
#include "read/outcome.h"

namespace cleave {
namespace {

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

TEST(Equivalence, FilesOfSeveralDialectsReadAlikeWhereverTheyAreCut) {
  for (unsigned seed = 0; seed < 300 && !HasFailure(); ++seed) {
    const DialectFiles files(seed);
    SCOPED_TRACE(seed);
    expect_same(read_with(read_into, files.texts, files.options, Generator(seed).cuts()),
                read_with(read_into, files.texts, files.options));
  }
}

TEST(Equivalence, ADialectReadsAmongOthersAsItDoesAlone) {
  std::size_t compared = 0;
  for (unsigned seed = 0; seed < 600 && !HasFailure(); ++seed) {
    DialectFiles files(seed);
    const auto others = std::ranges::stable_partition(
        files.texts, [](const std::string& text) { return text.starts_with("a,"); });
    const Outcome all = read_with(read_into, files.texts, files.options);
    const Outcome alone = read_with(read_into, {others.begin(), others.end()}, files.options);
    if (all.rows.empty() || all.types != alone.types) continue;
    ++compared;
    EXPECT_EQ(std::vector(all.rows.end() - std::ssize(alone.rows), all.rows.end()), alone.rows)
        << seed;
  }
  EXPECT_GT(compared, 200);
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
