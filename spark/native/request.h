#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/options.h"
#include "core/spellings.h"

namespace cleave::spark {

using Pairs = std::vector<std::pair<std::string, std::string>>;

/// What Request.java sends, with Spark's names for options and types.
struct Request {
  std::vector<std::string> paths;
  Pairs options;
  Pairs columns;  ///< The job's schema, if it gave one: names and Spark's types.
  std::string session_zone;
  std::string corrupt_column;          ///< The session's default.
  std::optional<Spellings> spellings;  ///< Set for a stream: what its earlier batches have settled.
};

/// How a stream follows its inbox. See inbox.h.
struct StreamSettings {
  std::string marker;
  std::chrono::duration<double> quiet_for{5};
  bool ignores_changes = false;
  std::uint64_t most_files = 0;  ///< In one batch. Zero is no limit.
};

enum class Mode : std::uint8_t { kUnsaid, kPermissive, kDropMalformed, kFailFast };

/// A job's reading options: cleave's own, and those that only Spark has.
struct ReadSettings {
  Options options;
  Mode mode = Mode::kUnsaid;
  std::optional<std::string> corrupt_column;
  std::optional<bool> is_by_position;  ///< `enforceSchema`
  bool numbers_like_spark = false;     ///< Columns without a header are `_c0`, `_c1` and so on.
  bool trims_front = false;
  bool trims_back = false;
  bool ignores_folders = false;  ///< `recursiveFileLookup`
  std::string base_path;
  std::string zoneless_format;
  std::optional<StreamSettings> stream;  ///< Set if any of its options is given.
};

/// These take cleave's names and Spark's, in any letter case and with or without `_` and `-`. They
/// throw a usage error for any option that would have no effect.
ReadSettings read_settings(const Pairs& options);
Options write_settings(const Pairs& options);

}  // namespace cleave::spark
