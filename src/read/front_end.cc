#include "read/front_end.h"

#include <fmt/format.h>

#include "core/strings.h"

namespace cleave {

Flaw oversize_flaw(std::uint64_t limit) {
  return {.reason = fmt::format("the record is longer than {}", counted(limit, "byte")),
          .advice =
              "If records end with something other than a line break, use --record-end; "
              "if they are that long, raise --max-record-size."};
}

InputFormat input_format(const Options& /*options*/) { return delimited_format(); }

}  // namespace cleave
