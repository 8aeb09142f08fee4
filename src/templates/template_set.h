#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "templates/masker.h"
#include "templates/skeleton.h"

/// Message templates, in two passes: a `Census` sees the messages and learns patterns, and a
/// `TemplateFinder` then gives each message its template. The result depends only on which
/// messages there are, not on their order, their counts or how they were shared among threads.
namespace cleave {

class Census {
  /// By frame, the hash from which on shapes are known to miss the sample.
  using Cutoffs = std::unordered_map<std::uint64_t, std::uint64_t>;

 public:
  /// The most shapes that are learned from. Of more, each kind of message keeps an equal share.
  static constexpr std::size_t kMostShapes = 50'000;

  /// The shapes of some messages. One per thread; merge it after some megabytes.
  class Tally {
   public:
    void add(std::string_view message);

   private:
    friend Census;
    struct Shape {
      std::uint64_t frame = 0;
      std::string encoded;
    };

    std::string room_;
    std::string encoded_;
    std::shared_ptr<const Cutoffs> cutoffs_;
    templates::Masker masker_;
    std::vector<templates::Fingerprint> recent_;  // Skeletons, each in the slot of its hash.
    std::unordered_map<std::uint64_t, Shape> shapes_;
  };

  explicit Census(std::size_t most_shapes = kMostShapes) : most_shapes_(most_shapes) {}

  /// Quicker than a plain one where there are very many shapes. Called from any thread.
  [[nodiscard]] Tally new_tally();

  /// Empties `tally` into the census. Called from any thread.
  void merge(Tally& tally);

  /// The patterns for a `TemplateSet`. They are bytes, and may go to another process.
  [[nodiscard]] std::vector<std::string> learn();

  /// Whether `learn` had to leave shapes out.
  [[nodiscard]] bool is_sampled() const { return cutoffs_ != nullptr; }

 private:
  void thin_out();

  std::size_t most_shapes_;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Tally::Shape> shapes_;  // By hash.
  std::shared_ptr<const Cutoffs> cutoffs_;
};

/// Learned patterns, ready for matching. Immutable, so all threads share one.
class TemplateSet {
 public:
  explicit TemplateSet(const std::vector<std::string>& patterns);

  /// The template of the pattern that fits `shape`, or null. Words go before wildcards.
  [[nodiscard]] const std::string* match(const templates::Tokens& shape) const;

 private:
  // A node of a trie is the hash of the path to it.
  using Node = std::uint64_t;
  const std::string* match_from(Node node, const templates::Tokens& shape, std::size_t at,
                                std::size_t& steps_left) const;

  static constexpr std::uint32_t kNoTemplate = UINT32_MAX;
  std::unordered_map<Node, std::uint32_t> nodes_;  // To the template that ends there.
  std::vector<std::string> templates_;
};

/// One per thread.
class TemplateFinder {
 public:
  explicit TemplateFinder(const TemplateSet& set) : set_(set) {}

  /// The result holds until the next call. A message that no pattern fits has just its sure
  /// variables masked.
  std::string_view find(std::string_view message);

 private:
  struct Recent {
    templates::Fingerprint skeleton;
    const std::string* learned = nullptr;
    std::string own;
  };

  const TemplateSet& set_;
  std::string room_;
  templates::Masker masker_;
  std::vector<Recent> recent_;  // Each in the slot of its hash.
};

}  // namespace cleave
