#pragma once

#include <mariadb/mysql.h>

#include <string>
#include <string_view>

namespace cleave::sql {

/// One spelling for all texts that mean the same in a column of this `type`: `1.50` and `15e-1` in
/// a number's, or a date and its midnight. Leading zeros are part of the meaning.
std::string mysql_meaning(std::string_view text, enum_field_types type);

/// The same for a value as the server sends it, which has its bits raw and may be zero-filled.
std::string stored_mysql_meaning(std::string_view text, const MYSQL_FIELD& column);

}  // namespace cleave::sql
