// Which files of an inbox are inputs, going by their names alone.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "contract/feeds/files/sidecar.h"
#include "core/setting.h"
#include "io/input.h"
#include "io/located_file.h"
#include "table/inputs.h"

namespace cleave {

/// Tells inputs from sidecars, markers and the temporary files of uploads. An ending such as `.tmp`
/// is kept if a location itself has it.
class InboxFilter {
 public:
  InboxFilter(const Setting& settings, const std::vector<std::string>& locations);

  [[nodiscard]] bool is_upload_or_marker(std::string_view name) const;
  [[nodiscard]] bool is_input(std::string_view name) const {
    return !is_upload_or_marker(name) && !sidecars_.is_sidecar(name);
  }

 private:
  std::vector<std::string_view> upload_endings_;
  std::string marker_;
  Sidecars sidecars_;
};

/// The inputs at `locations`, with archives left whole. Throws if a location matches nothing.
std::vector<LocatedFile> list_inbox(const InboxFilter& filter,
                                    const std::vector<std::string>& locations,
                                    const Control* control, const SearchLocation& search = {});

/// The same with members in place of archives. Throws if that leaves no file.
Inputs list_finished(const Setting& settings, const std::vector<std::string>& locations,
                     const Control* control);

/// The marker that says that `input` or its archive is finished, or null if it is not there yet.
std::shared_ptr<Input> find_marker(const Input& input, const std::string& marker,
                                   const Control* control);

/// `a.csv` for `a.csv.gz`. Any other name stays as it is.
std::string_view without_compression(std::string_view name);

/// Whether the names differ, but only in a compression ending.
bool are_one_file(std::string_view name, std::string_view other);

}  // namespace cleave
