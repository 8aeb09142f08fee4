#include "read/split_format.h"

#include "core/serialization.h"

namespace cleave {

std::string pack_split(SplitContent content) { return pack(std::move(content)); }

SplitContent unpack_split(std::string_view bytes) { return unpack<SplitContent>(bytes); }

}  // namespace cleave
