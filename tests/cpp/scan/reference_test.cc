#include "scan/reference.h"

#include <gtest/gtest.h>

namespace cleave {
namespace {

/// Each record as its values joined by `/`, or as the fault and the text that it costs.
std::vector<std::string> records_of(const Dialect& dialect, std::string_view text) {
  const ReferenceScanner scanner(dialect);
  std::vector<std::string> records;
  for (Record record; record.next < text.size();) {
    scanner.scan(text, record.next, true, record);
    std::string shown;
    for (const FieldSpan& field : record.fields) {
      shown += (&field == record.fields.data() ? "" : "/") + scanner.value_of(text, field);
    }
    const std::string raw(text.substr(record.begin, record.end - record.begin));
    if (record.status == RecordStatus::kComment) shown = "comment " + raw;
    if (record.status == RecordStatus::kUnclosedQuote) shown = "unclosed " + raw;
    if (record.status == RecordStatus::kTextAfterQuote) shown = "trailing " + raw;
    records.push_back(shown);
  }
  return records;
}

TEST(Reference, SplitsAsSpecified) {
  struct Case {
    Dialect dialect;
    std::string text;
    std::vector<std::string> records;
  };
  const std::vector<Case> cases = {
      {{}, "a,b\r\nc,\n\nd\re", {"a/b", "c/", "", "d\re"}},
      {{"||"}, "a|||b\n||||\n", {"a/|b", "//"}},
      {{"|", "|\n"}, "a|b\nc|\nd||\n", {"a/b\nc", "d/"}},
      {{"||", "|"}, "a||b|c", {"a/b", "c"}},
      {{std::string("\0\1", 2), "<EOL>"},
       std::string("a\0\1b\0<EOL>", 10),
       {std::string("a/b\0", 4)}},
      {{}, "\"a,\"\"b\n\",5\" x,\"\"\n", {"a,\"b\n/5\" x/"}},
      {{}, "1,\"a\n2,b\n", {"unclosed 1,\"a", "2/b"}},
      {{}, "1,\"a\n2,\"b\"\n", {"trailing 1,\"a", "2/b"}},
      {{",", "", "þ"}, "þa,þþþ,\"\n", {"a,þ/\""}},
      {{",", "", "\"", "\\"}, "a\\,b,\\\\,c\\\nd,\\x,\"\\\"\",\\", {"a,b/\\/c\nd/\\x/\"/\\"}},
      {{",", "", "\"", "\\", "nr"}, "a\\n\\\\n\\t\n", {"a\n\\n\\t"}},
      {{std::string(kSpaceRuns)}, "  a \t\"b c\"  d \r\n", {"a/b c/d"}},
      {{",", "", "\"", "", "", "#"}, "#\"a\nb,#c\n", {"comment #\"a", "b/#c"}},
  };
  for (const Case& one : cases)
    EXPECT_EQ(records_of(one.dialect, one.text), one.records) << one.text;
}

TEST(Reference, WaitsForMoreTextNearTheEnd) {
  Record record;
  ReferenceScanner({"|", "|\n"}).scan("a|", 0, false, record);
  EXPECT_EQ(record.status, RecordStatus::kIncomplete);
}

TEST(Reference, GivesUpOnAQuoteAtTheSizeLimit) {
  const std::string text = "\"a\n" + std::string(1000, 'x') + "\"\n";
  Record record;
  ReferenceScanner({}, 100).scan(text, 0, false, record);
  EXPECT_EQ(record.status, RecordStatus::kUnclosedQuote);
  EXPECT_EQ(record.next, 3);
}

}  // namespace
}  // namespace cleave
