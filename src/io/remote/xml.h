// Just enough XML for S3's replies and Hadoop's settings, whose elements do not nest in themselves.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cleave::remote {

/// What stands in each `<tag>` that has no attributes.
std::vector<std::string_view> xml_elements(std::string_view xml, std::string_view tag);

/// The text of the first, or nothing.
std::string xml_text(std::string_view xml, std::string_view tag);

}  // namespace cleave::remote
