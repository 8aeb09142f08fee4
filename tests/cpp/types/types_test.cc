#include "types/types.h"

#include <arrow/type.h>
#include <gtest/gtest.h>

#include "core/error.h"
#include "types/time_text.h"
#include "types/time_zone.h"

namespace cleave {
namespace {

TEST(Types, EachSystemKeepsAZoneAtAnyDepth) {
  const auto type = parse_stored_type("map<string,struct<`a b`:array<timestamp_utc>,n:int8>>");
  using enum TypeSystem;
  EXPECT_EQ(type_name(*type), "map<string,struct<`a b`:array<timestamp>,n:int8>>");
  EXPECT_EQ(type_name(*type, kSpark), "map<string,struct<`a b`:array<timestamp_ltz>,`n`:tinyint>>");
  EXPECT_EQ(type_name(*type, kHive), "map<string,struct<`a b`:array<timestamp>,`n`:tinyint>>");
  EXPECT_EQ(type_name(*type, kDuckDb), R"(MAP(VARCHAR,STRUCT("a b" TIMESTAMPTZ[],"n" TINYINT)))");
  EXPECT_EQ(type_name(*type, kMysql), "LONGTEXT");
}

TEST(Types, AStoredNameIsReadBackAsItWasWritten) {
  for (const char* name :
       {"null", "uint64", "time64[us]", "decimal(38,10)", "struct<>", "map<array<int>,timestamp>",
        "map<timestamp_utc,timestamp>", "struct<timestamp_utc:int8,`<int8>`:long,````:date>",
        "month_day_nano_interval", "struct<a:fixed_size_list<item: int32>[3]>"}) {
    EXPECT_EQ(type_name(*parse_stored_type(name), TypeSystem::kStored), name);
  }
  EXPECT_EQ(column_kind(*parse_stored_type("array<duration[us]>")), ColumnKind::kOther);
}

TEST(Types, ASystemMayLackAType) {
  EXPECT_FALSE(find_type_name(TypeSystem::kHive, *parse_stored_type("array<time64[us]>")));
  EXPECT_FALSE(find_type_name(TypeSystem::kDelta, *arrow::uint8()));
  EXPECT_THROW(parse_type("int8"), Error);
}

TEST(Types, SparksWordsAreTypesAndNotFieldNames) {
  const auto type = parse_spark_type("struct<`smallint_ntz`:smallint,`t`:timestamp>");
  EXPECT_EQ(type_name(*type, TypeSystem::kStored), "struct<smallint_ntz:int,t:timestamp_utc>");
}

TEST(TimeZone, ATimeTakesTheOffsetFromBeforeTheClocksChanged) {
  const auto micros = [](const char* text) { return parse_time(text).value().micros().value(); };
  const TimeZone zone("America/New_York");
  EXPECT_EQ(zone.to_utc(micros("2024-03-10 02:30")), micros("2024-03-10 03:30:00-04:00"));
  EXPECT_EQ(zone.input_to_utc(micros("2024-03-10 02:30")), std::nullopt);
  EXPECT_EQ(zone.input_to_utc(micros("2024-03-10 03:00")), micros("2024-03-10 03:00:00-04:00"));
  EXPECT_EQ(zone.to_utc(micros("2024-11-03 01:30")), micros("2024-11-03 01:30:00-04:00"));
  EXPECT_EQ(zone.input_to_utc(micros("2024-11-03 01:30")), micros("2024-11-03 01:30:00-04:00"));
}

}  // namespace
}  // namespace cleave
