#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace cleave {

/// A page that needs no other file, with the look that all reports share and `style` on top.
/// `body` is an inja template, in which every value of `view` is escaped. `view` has a `title`.
std::string render_page(std::string_view style, std::string_view body, const nlohmann::json& view);

}  // namespace cleave
