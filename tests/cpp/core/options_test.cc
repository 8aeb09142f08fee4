#include "core/options.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {
namespace {

TEST(Options, ReadEscapesAndLeaveALoneBackslash) {
  Options options;
  options.set("record_end", R"(\x00\t|\n)").set("escape", "\\").set("null", R"(\N)");
  EXPECT_EQ(options.in.record_end, std::string("\0\t|\n", 4));
  EXPECT_EQ(options.in.escape, "\\");
  EXPECT_EQ(options.in.nulls, std::vector<std::string>{R"(\N)"});
}

TEST(Options, NameTheNearestToAMisspelling) {
  try {
    Options().set("delimeter", ",");
    FAIL();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "there is no option 'delimeter'; the nearest is 'delimiter'");
  }
}

TEST(Options, ReadSizesInBothKindsOfUnit) {
  EXPECT_EQ(parse_size("512MB", "size"), 512'000'000);
  EXPECT_EQ(parse_size("1.5 GiB", "size"), 3ULL << 29);
  EXPECT_EQ(parse_size("100", "size"), 100);
  for (const char* wrong : {"", "MB", "-1", "3 apples", "1e30", "nan"}) {
    EXPECT_THROW(parse_size(wrong, "size"), Error) << wrong;
  }
}

TEST(Options, GivenPartsWinOverAPreset) {
  const Dialect dialect = Options().set("dialect", "mysql").set("delimiter", "|").in.over({});
  EXPECT_EQ(dialect.delimiter, "|");
  EXPECT_EQ(dialect.escape, "\\");
  EXPECT_EQ(dialect.quote, "");
}

TEST(Strings, ControlAndInvalidBytesBecomeVisible) {
  EXPECT_EQ(visible("林\t\x1b[0m\xff\xc2\x9b"), R"(林\t\x1b[0m\xff\xc2\x9b)");
  EXPECT_EQ(visible("林晓林晓", 2), "林晓…");
}

}  // namespace
}  // namespace cleave
