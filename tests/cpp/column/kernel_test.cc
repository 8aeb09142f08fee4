// Every kernel must give what the scalar readings give, on every instruction set.
#include <arrow/array/array_base.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "column/builder.h"
#include "core/simd.h"
#include "types/types.h"

namespace cleave {
namespace {

using Texts = std::vector<std::string>;

struct Built {
  std::shared_ptr<arrow::Array> array;
  std::vector<std::uint32_t> misfits;
};

// Short runs let a builder adapt, and reach the kernels for each size of number.
Built build(const ValueParser& parser, const Texts& texts) {
  const auto builder = make_builder(parser);
  Built built;
  for (std::size_t done = 0; done < texts.size(); done += 70) {
    PaddedText text;
    Cells cells{&text};
    cells.resize(std::min<std::size_t>(70, texts.size() - done));
    for (std::size_t row = 0; row < cells.count; ++row) {
      cells.begins[row] = text.stash(texts[done + row]);
      cells.sizes[row] = texts[done + row].size();
    }
    builder->append(cells, 1, built.misfits);
  }
  built.array = arrow::MakeArray(builder->finish());
  return built;
}

void expect_kernels_agree(const ValueParser& parser, const Texts& texts) {
  force_simd_target("reference");
  const Built wanted = build(parser, texts);
  EXPECT_LT(wanted.array->null_count(), wanted.array->length());
  const auto exactly = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
  for (const std::string& target : simd_targets()) {
    if (target == "reference") continue;
    force_simd_target(target);
    const Built got = build(parser, texts);
    EXPECT_EQ(got.misfits, wanted.misfits) << target;
    if (got.array->Equals(wanted.array, exactly)) continue;
    for (std::int64_t row = 0; row < got.array->length(); ++row) {
      ASSERT_TRUE(got.array->RangeEquals(row, row + 1, row, wanted.array, exactly))
          << target << ", " << parser.type->ToString() << ": " << texts[row];
    }
  }
  force_simd_target("");
}

void damage(std::mt19937_64& random, std::string& text) {
  constexpr std::string_view kBytes = "0019.,-+e:/ T";
  if (!text.empty() && random() % 8 == 0)
    text[random() % text.size()] = kBytes[random() % kBytes.size()];
}

Texts random_numbers(std::mt19937_64& random) {
  Texts texts = {"-0",
                 "0",
                 "-",
                 ".",
                 "-.5",
                 "5.",
                 "9223372036854775807",
                 "-9223372036854775808",
                 "9223372036854775808",
                 "9007199254740993",
                 "2147483648",
                 "16777217",
                 "0.0",
                 ""};
  while (texts.size() < 6000) {
    const double real = std::normal_distribution<>()(random) * std::pow(10, random() % 24 - 8.0);
    const auto digits = static_cast<int>(random() % 19);
    const Texts choices = {
        fmt::format("{}", real),
        fmt::format("{:.{}f}", real, digits),
        fmt::format("{:.{}e}", real, digits),
        fmt::format("{:.{}g}", real, 15 + digits % 4),
        fmt::format("{}", static_cast<std::int64_t>(random()) >> (random() % 64)),
        fmt::format("{:0{}}", random() % 1000, digits)};
    texts.push_back(choices[random() % choices.size()]);
    damage(random, texts.back());
  }
  std::ranges::stable_sort(texts, {}, &std::string::size);
  return texts;
}

TEST(Kernels, ConvertNumbersLikeTheReadings) {
  std::mt19937_64 random(1);
  const auto settings = std::make_shared<ValueSettings>();
  Texts texts = random_numbers(random);
  for (const char mark : {'\0', '.', ','}) {
    for (const char* type : {"long", "double", "decimal(38,9)"}) {
      expect_kernels_agree({parse_type(type), settings, false, mark}, texts);
    }
    for (const char* type : {"int", "long", "float", "double", "decimal(7,2)", "decimal(20,0)"}) {
      expect_kernels_agree({parse_type(type), settings, true, mark}, texts);
    }
    for (std::string& text : texts) std::ranges::replace(text, mark, ',');
  }
}

TEST(Kernels, ConvertTimesLikeTheReadings) {
  std::mt19937_64 random(2);
  auto settings = std::make_shared<ValueSettings>();
  settings->zone = std::make_shared<TimeZone>("Europe/Berlin");
  settings->date_format = std::make_shared<TimeFormat>("yyyyMMdd");
  const auto instant = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  struct Case {
    std::string pattern;
    std::shared_ptr<arrow::DataType> type;
    DateSpelling spelling = DateSpelling::kPlain;
  };
  const std::vector<Case> cases = {
      {"{0:04}-{1:02}-{2:02}", arrow::date32()},
      {"{1}/{2}/{0:04}", arrow::date32(), DateSpelling::kMonthFirst},
      {"{0:04}{1:02}{2:02}", arrow::date32(), DateSpelling::kFormatted},
      {"{2:02}.{1:02}.{0:04} {3}:{4:02}", parse_type("timestamp"), DateSpelling::kDayFirst},
      {"{0:04}-{1:02}-{2:02} {3:02}:{4:02}:{5:02}.{6}", parse_type("timestamp")},
      {"{0:04}-{1:02}-{2:02}T{3:02}:{4:02}:{5:02}.{6:06}000-{1:02}:{4:02}", instant},
      {"{0:04}-{1:02}-{2:02} {3:02}:{4:02}:{5:02}+{3:02}{5:02}", instant},
      {"2024-03-{2:02} {3:02}:{4:02}:{5:02}", instant},
  };
  for (const Case& one : cases) {
    Texts texts;
    while (texts.size() < 2000) {
      texts.push_back(fmt::format(fmt::runtime(one.pattern), random() % 10'000, random() % 14,
                                  random() % 33, random() % 25, random() % 61, random() % 61,
                                  random() % 1'000'000));
      damage(random, texts.back());
    }
    expect_kernels_agree({one.type, settings, false, '.', one.spelling}, texts);
  }
}

TEST(Kernels, ConvertBooleansLikeTheReadings) {
  expect_kernels_agree({arrow::boolean(), std::make_shared<ValueSettings>()},
                       {"true", "TRUE", "False", "", "tru", "falsey", " true", "NA", "true1"});
}

}  // namespace
}  // namespace cleave
