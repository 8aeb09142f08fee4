#include "read/split_format.h"

#include "io/remote/task_packing.h"

namespace cleave {

std::string pack_split(SplitContent content) { return pack_with_tokens(std::move(content)); }

SplitContent unpack_split(std::string_view bytes) {
  return unpack_with_tokens<SplitContent>(bytes);
}

}  // namespace cleave
