#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace cleave {

/// Renders a self-contained page, with `style` added to the CSS that all reports share. `body` is
/// an inja template, and every value of `view` is escaped. `view` needs a `title`. For its
/// `counts`, each with a name, count and note, `body` can `{% include "counts" %}`.
std::string render_page(std::string_view style, std::string_view body, const nlohmann::json& view);

}  // namespace cleave
