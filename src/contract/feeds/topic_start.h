#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cleave {

/// Where a table that holds nothing of a topic yet was going to begin, when a run last looked.
struct TopicStart {
  std::string setting;  ///< `kafka.start`. Another one begins afresh.
  std::string topic_id;
  std::vector<std::int64_t> offsets;

  bool operator==(const TopicStart&) const = default;
};

void each_member(auto& visit, TopicStart& start) {
  visit(start.setting, start.topic_id, start.offsets);
}

}  // namespace cleave
