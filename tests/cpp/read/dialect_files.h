#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "core/options.h"

namespace cleave {

/// Files of up to three dialects. Each dialect spells numbers and dates in its own way, and most
/// values do not tell which.
struct DialectFiles {
  explicit DialectFiles(unsigned seed) {
    std::mt19937 random(seed);
    const auto pick = [&](const auto& items) { return items[random() % items.size()]; };
    constexpr std::array kNumbers = {"7",     "",  "2#500", "2#125",  "12",
                                     "1#750", "9", "0#5",   "1_234#5"};
    constexpr std::array kDays = {3, 4, 5, 6, 7, 8, 9, 25};
    const unsigned habits = random();
    if (seed % 2 == 0) options.set("schema", "a:double,b:decimal(12,3),day:date");
    options.set("header-rows", "1");
    texts.resize(2 + random() % 5);
    for (std::string& text : texts) {
      const unsigned dialect = random() % 3;
      const char delimiter = ";,|"[dialect];
      const bool has_commas = (habits >> dialect & 1) != 0;
      const auto number = [&] {
        std::string value = pick(kNumbers);
        std::ranges::replace(value, '#', has_commas ? ',' : '.');
        std::ranges::replace(value, '_', has_commas ? '.' : ',');
        return value.empty() ? value : '"' + value + '"';
      };
      text = fmt::format("a{0}b{0}day\n", delimiter);
      for (unsigned rows = 1 + random() % 30; rows > 0; --rows) {
        std::array date = {pick(kDays), 2};
        if ((habits >> (3 + dialect) & 1) != 0) std::swap(date[0], date[1]);
        const std::string first = random() % 400 == 0 ? "none" : number();
        text += fmt::format("{1}{0}{2}{0}{3:02}/{4:02}/2024\n", delimiter, first, number(), date[0],
                            date[1]);
      }
    }
  }

  std::vector<std::string> texts;
  Options options;
};

}  // namespace cleave
