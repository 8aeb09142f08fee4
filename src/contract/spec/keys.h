#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/secrets.h"
#include "core/setting.h"

namespace cleave {

/// One key of a contract. The parser's checks and the JSON Schema both come from these.
struct Key {
  enum class Kind : std::uint8_t {
    kText,
    kName,  ///< Text that a run's record shows, such as a path. It is never hidden.
    kFlag,
    kCount,
    kRatio,  ///< A number from 0.
    kShare,  ///< A number from 0 to 1.
    kChoice,
    kList,        ///< Of `children[0]`. A lone item stands for a list of one.
    kDictionary,  ///< Maps names that the user chooses to `children[0]`.
    kMap,         ///< With the keys in `children`.
  };

  std::string name;
  Kind kind = Kind::kText;
  std::string_view help;
  std::vector<Key> children;
  std::string_view choices;  ///< Joined by `|`.
  bool required = false;
};

Key contract_keys();

/// Fills in variables, and throws a usage error with the line unless `setting` has the shape that
/// `key` declares. Afterwards flags and choices are in lower case, and lone items are lists.
void conform(Setting& setting, const Key& key, Secrets& secrets);

/// A JSON Schema of contracts, for editors.
std::string contract_json_schema();

}  // namespace cleave
