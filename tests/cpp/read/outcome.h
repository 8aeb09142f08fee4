#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "read/reader.h"

namespace cleave {

/// All that a read gives, as text that a failed comparison can show.
struct Outcome {
  std::string types;              ///< "id:long,name:string"
  std::vector<std::string> rows;  ///< Values joined by `/`.
  std::vector<std::string> rejects;
  std::vector<std::string> repairs;
  std::string summary;  ///< Or the error.
  unsigned passes = 0;
};

struct Cuts {
  unsigned threads = 1;
  std::size_t chunk_bytes = 0;
  std::size_t strip_bytes = 0;
  std::size_t chunk_cells = 0;
};

Outcome read_text(const std::string& text, Options options, const Cuts& cuts = {},
                  bool keeps_rejects = true);

/// What `read` makes of several files.
Outcome read_with(const std::function<Summary(const ReadJob&, Sink&)>& read,
                  const std::vector<std::string>& texts, Options options, const Cuts& cuts = {},
                  bool keeps_rejects = true);

void expect_same(const Outcome& got, const Outcome& wanted);

}  // namespace cleave
