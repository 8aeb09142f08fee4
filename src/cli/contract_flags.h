#pragma once

#include <vector>

#include "cli/command.h"
#include "contract/run.h"

namespace cleave::cli {

/// Adds to `own` the flags that say where a contract's settings come from.
inline std::vector<Flag> with_contract_flags(std::vector<Flag> own) {
  own.push_back(
      {"set", 0, "KEY=VALUE", "Change one setting, such as target.mode=overwrite. Repeatable."});
  own.push_back({"overrides", 0, "FILE|URL", "Lay this YAML over the contract. Repeatable."});
  own.push_back({"header", 0, "NAME:VALUE",
                 "Send this, with ${ENV} filled in, when fetching a URL. Repeatable."});
  return own;
}

/// Takes CONTRACT [INPUT...] and those flags.
inline RunJob run_job_from(const Arguments& arguments, Control& control) {
  return {.contract = {arguments.operands.front(), arguments.values("overrides"),
                       arguments.values("set"), arguments.values("header")},
          .inputs = {arguments.operands.begin() + 1, arguments.operands.end()},
          .options = arguments.options,
          .control = &control};
}

}  // namespace cleave::cli
