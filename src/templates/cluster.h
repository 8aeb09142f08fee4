#pragma once

#include <cstdint>
#include <vector>

#include "templates/tokens.h"

/// The two steps from shapes to patterns. Both depend on the order of their input, so the caller
/// sorts it.
namespace cleave::templates {

struct Cluster {
  Tokens pattern;
  bool is_merged = false;  ///< Otherwise the pattern is just one shape.
};

/// Merges shapes of one length if, at each position where they differ, the words look like values.
std::vector<Cluster> cluster_by_position(const std::vector<Tokens>& shapes);

/// Merges clusters that differ in one run of words, of any length up to `kLongestSpan`.
void merge_spans(std::vector<Cluster>& clusters);

/// Mixes `value` into `hash`, in a way that depends on the order.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15 + 1;
  return hash ^ (hash >> 29);
}

/// A hash of the tokens that cannot vary. Only shapes with the same frame are merged by position.
std::uint64_t frame_of(const Tokens& shape);

}  // namespace cleave::templates
