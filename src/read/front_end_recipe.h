#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "formats/plan.h"

namespace cleave {

/// A `FrontEndSetup` whose text is yet to be opened.
struct FrontEndRecipe {
  const ReadJob& job;
  const Layout& layout;
  Input& input;
  std::uint64_t end;
  std::vector<std::optional<FieldTest>> declared_tests;
  std::shared_ptr<const Outline> outline;
  std::vector<std::optional<ColumnSpec>> columns;

  [[nodiscard]] std::unique_ptr<FrontEnd> open() const;
};

/// A front end that opens its input only if some of its records are read.
std::unique_ptr<FrontEnd> open_on_first_use(FrontEndRecipe recipe);

}  // namespace cleave
