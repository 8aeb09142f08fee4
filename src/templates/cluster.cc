// `cluster_by_place` of cluster.h.
#include "templates/cluster.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "templates/skeleton.h"

namespace cleave::templates {
namespace {

// A place holds a variable once the weights of its distinct words add up to this: two values, three
// objects or four plain words.
constexpr std::size_t kProof = 12;
constexpr std::size_t kNamesPerCommonWord = 3;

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

/// The distinct words that a group of shapes has in one place.
struct Place {
  std::size_t at = 0;
  std::size_t distinct = 0;
  std::size_t common = 0;
  std::size_t values = 0;
  std::size_t weight = 0;

  /// Only their number says that the words are values.
  [[nodiscard]] bool is_plain() const { return 2 * values < distinct - common; }
};

/// Splits each group of shapes by its least variable place, until all places left are variables.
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

  /// A second call knows the words that the first found to be values, wherever they stand.
  std::vector<Cluster> run() {
    was_value_ = is_value_;
    clusters_.clear();
    for (const auto& [frame, group] : frames_) divide(group);
    return std::move(clusters_);
  }

 private:
  using Group = std::vector<std::size_t>;

  Place survey(const Group& group, std::size_t at) {
    Place place{at};
    bool has_variable = false;
    bool has_object = false;
    ++survey_;
    for (const std::size_t shape : group) {
      const std::uint32_t word = words_[shape][at];
      if (std::exchange(last_seen_[word], survey_) == survey_) continue;
      Kind kind = shapes_[shape][at].kind;
      if (was_value_[word] && (kind == Kind::kWord || kind == Kind::kObject)) kind = Kind::kValue;
      ++place.distinct;
      place.common += kind == Kind::kCommon ? 1 : 0;
      place.values += kind >= Kind::kValue ? 1 : 0;
      place.weight += weight_of(kind);
      has_variable = has_variable || kind == Kind::kVariable;
      has_object = has_object || kind == Kind::kObject;
    }
    // `from localhost` beside `from <*>` needs no more proof.
    if (has_variable && has_object) place.weight = std::max(place.weight, kProof);
    return place;
  }

  /// The place that most likely holds wording, if any may. `wording` counts the constant words.
  static std::optional<Place> find_wording(const std::vector<Place>& places, std::size_t wording) {
    std::optional<Place> found;
    const auto consider = [&](const Place& place) {
      if (!found || place.distinct < found->distinct) found = place;
    };
    for (const Place& place : places) {
      if (place.weight < kProof) consider(place);
    }
    if (found) return found;
    const auto plain = static_cast<std::size_t>(std::ranges::count_if(places, &Place::is_plain));
    for (std::size_t at = 0; at < places.size(); ++at) {
      const Place& place = places[at];
      const auto is_plain_neighbour = [&](std::size_t other) {
        return other < places.size() && places[other].is_plain() &&
               (places[other].at + 1 == place.at || places[other].at == place.at + 1);
      };
      const bool is_doubtful = wording < plain || is_plain_neighbour(at - 1) ||
                               is_plain_neighbour(at + 1) ||
                               (wording < 2 * plain && place.weight < 2 * kProof);
      if (wording == 0 || (place.is_plain() && is_doubtful)) consider(place);
    }
    return found;
  }

  void divide(const Group& group) {
    const Tokens& first = shapes_[group[0]];
    if (group.size() == 1) return clusters_.push_back({first});
    std::vector<Place> places;
    std::size_t wording = 0;
    for (std::size_t at = 0; at < first.size(); ++at) {
      const Place place = first[at].may_vary() ? survey(group, at) : Place{};
      if (place.distinct > 1) {
        places.push_back(place);
      } else if (first[at].kind != Kind::kMark && !first[at].is_masked()) {
        ++wording;
      }
    }
    if (const auto place = find_wording(places, wording)) return split(group, place->at, false);
    for (const Place& place : places) {
      if (place.distinct - place.common < kNamesPerCommonWord * place.common) {
        return split(group, place.at, true);
      }
    }
    Cluster& cluster = clusters_.emplace_back(first, true);
    for (const Place& place : places) {
      Token& token = cluster.pattern[place.at];
      token = {kMask, Kind::kAnyToken, token.follows_space};
      if (place.distinct < 3) continue;
      for (const std::size_t shape : group) is_value_[words_[shape][place.at]] = true;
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
  std::uint64_t survey_ = 0;
};

}  // namespace

std::uint64_t frame_of(const Tokens& shape) {
  std::uint64_t frame = 0;
  for (const Token& token : shape) {
    frame = mix(frame, token.may_vary() ? 0 : fingerprint(token.text).low);
  }
  return frame;
}

std::vector<Cluster> cluster_by_place(const std::vector<Tokens>& shapes) {
  Partitioner partitioner(shapes);
  partitioner.run();
  return partitioner.run();
}

}  // namespace cleave::templates
