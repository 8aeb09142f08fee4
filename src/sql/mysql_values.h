#pragma once

#include <mariadb/mysql.h>

#include <string>
#include <string_view>

namespace cleave::sql {

/// A canonical form, equal for texts that mean the same in a column of this `type`: `1.50` and
/// `15e-1` as numbers, or a date and its midnight. Leading zeros make a difference.
std::string canonical_value(std::string_view text, enum_field_types type);

/// The same for a value as the server sends it, which has its bits raw and may be zero-filled.
std::string canonical_stored_value(std::string_view text, const MYSQL_FIELD& column);

}  // namespace cleave::sql
