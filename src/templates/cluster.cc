// `cluster_by_position` of cluster.h.
#include "templates/cluster.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "templates/skeleton.h"

namespace cleave::templates {
namespace {

// A position holds a variable once the weights of its distinct words add up to this: two values,
// three objects or four plain words.
constexpr std::size_t kVariableWeight = 12;
// With fewer names than this for each everyday word, those words get templates of their own.
constexpr std::size_t kNamesPerCommonWord = 3;
// From this many distinct words in a variable, each is taken for a value in other messages too.
constexpr std::size_t kFewestKnownValues = 3;

constexpr std::size_t weight_of(Kind kind) {
  switch (kind) {
    case Kind::kCommon:
      return 0;
    case Kind::kLabel:
      return 1;
    case Kind::kWord:
      return 3;
    case Kind::kObject:
      return 4;
    default:
      return 6;
  }
}

/// The distinct words that a group of shapes has in one position.
struct Position {
  std::size_t at = 0;
  std::size_t distinct = 0;
  std::size_t common = 0;
  std::size_t values = 0;
  std::size_t weight = 0;

  /// Whether under half look like values, so that only their variety suggests a variable.
  [[nodiscard]] bool is_plain() const { return 2 * values < distinct - common; }
};

/// Splits each group of shapes by its least variable position, until only variables differ.
class Partitioner {
 public:
  explicit Partitioner(const std::vector<Tokens>& shapes) : shapes_(shapes), words_(shapes.size()) {
    std::unordered_map<std::string_view, std::uint32_t> numbers;
    for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
      for (const Token& token : shapes[shape]) {
        words_[shape].push_back(numbers.try_emplace(token.text, numbers.size()).first->second);
      }
      frames_[mix(frame_of(shapes[shape]), shapes[shape].size())].push_back(shape);
    }
    last_seen_.resize(numbers.size());
    was_value_.resize(numbers.size());
    is_value_.resize(numbers.size());
  }

  /// Run it twice: the second run treats the values that the first found as values everywhere.
  std::vector<Cluster> run() {
    was_value_ = is_value_;
    clusters_.clear();
    for (const auto& [frame, group] : frames_) divide(group);
    return std::move(clusters_);
  }

 private:
  using Group = std::vector<std::size_t>;

  Position examine(const Group& group, std::size_t at) {
    Position position{at};
    bool has_variable = false;
    bool has_object = false;
    ++round_;
    for (const std::size_t shape : group) {
      const std::uint32_t word = words_[shape][at];
      if (std::exchange(last_seen_[word], round_) == round_) continue;
      Kind kind = shapes_[shape][at].kind;
      if (was_value_[word] && (kind == Kind::kWord || kind == Kind::kObject)) kind = Kind::kValue;
      ++position.distinct;
      position.common += kind == Kind::kCommon ? 1 : 0;
      position.values += kind >= Kind::kValue ? 1 : 0;
      position.weight += weight_of(kind);
      has_variable = has_variable || kind == Kind::kVariable;
      has_object = has_object || kind == Kind::kObject;
    }
    // `from localhost` beside `from <*>` is evidence enough.
    if (has_variable && has_object) position.weight = std::max(position.weight, kVariableWeight);
    return position;
  }

  /// The position whose words are most likely fixed text, or nothing if all are variables.
  static std::optional<Position> find_fixed_position(const std::vector<Position>& positions,
                                                     std::size_t fixed_words) {
    std::optional<Position> found;
    const auto consider = [&](const Position& position) {
      if (!found || position.distinct < found->distinct) found = position;
    };
    for (const Position& position : positions) {
      if (position.weight < kVariableWeight) consider(position);
    }
    if (found) return found;
    const auto plain =
        static_cast<std::size_t>(std::ranges::count_if(positions, &Position::is_plain));
    for (std::size_t at = 0; at < positions.size(); ++at) {
      const Position& position = positions[at];
      const auto is_plain_neighbour = [&](std::size_t other) {
        return other < positions.size() && positions[other].is_plain() &&
               (positions[other].at + 1 == position.at || positions[other].at == position.at + 1);
      };
      const bool is_doubtful = fixed_words < plain || is_plain_neighbour(at - 1) ||
                               is_plain_neighbour(at + 1) ||
                               (fixed_words < 2 * plain && position.weight < 2 * kVariableWeight);
      if (fixed_words == 0 || (position.is_plain() && is_doubtful)) consider(position);
    }
    return found;
  }

  void divide(const Group& group) {
    const Tokens& first = shapes_[group[0]];
    if (group.size() == 1) return clusters_.push_back({first});
    std::vector<Position> positions;
    std::size_t fixed_words = 0;
    for (std::size_t at = 0; at < first.size(); ++at) {
      const Position position = first[at].may_vary() ? examine(group, at) : Position{};
      if (position.distinct > 1) {
        positions.push_back(position);
      } else if (first[at].kind != Kind::kPunct && !first[at].is_masked()) {
        ++fixed_words;
      }
    }
    if (const auto position = find_fixed_position(positions, fixed_words))
      return split(group, position->at, false);
    for (const Position& position : positions) {
      if (position.distinct - position.common < kNamesPerCommonWord * position.common) {
        return split(group, position.at, true);
      }
    }
    Cluster& cluster = clusters_.emplace_back(first, true);
    for (const Position& position : positions) {
      Token& token = cluster.pattern[position.at];
      token = {kMask, Kind::kAnyToken, token.follows_space};
      if (position.distinct < kFewestKnownValues) continue;
      for (const std::size_t shape : group) is_value_[words_[shape][position.at]] = true;
    }
  }

  void split(const Group& group, std::size_t at, bool keeps_names_together) {
    std::map<std::uint32_t, Group> parts;
    for (const std::size_t shape : group) {
      const bool is_name = keeps_names_together && shapes_[shape][at].kind != Kind::kCommon;
      parts[is_name ? UINT32_MAX : words_[shape][at]].push_back(shape);
    }
    for (const auto& [word, part] : parts) divide(part);
  }

  const std::vector<Tokens>& shapes_;
  std::vector<std::vector<std::uint32_t>> words_;  // A number for each token's text.
  std::map<std::uint64_t, Group> frames_;
  std::vector<Cluster> clusters_;
  // By word:
  std::vector<std::uint64_t> last_seen_;
  std::vector<bool> was_value_;
  std::vector<bool> is_value_;
  std::uint64_t round_ = 0;
};

}  // namespace

std::uint64_t frame_of(const Tokens& shape) {
  std::uint64_t frame = 0;
  for (const Token& token : shape) {
    frame = mix(frame, token.may_vary() ? 0 : fingerprint(token.text).low);
  }
  return frame;
}

std::vector<Cluster> cluster_by_position(const std::vector<Tokens>& shapes) {
  Partitioner partitioner(shapes);
  partitioner.run();
  return partitioner.run();
}

}  // namespace cleave::templates
