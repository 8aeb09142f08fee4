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

/// Message templates, in two passes: a `TemplateLearner` sees the messages and learns patterns, and
/// a `TemplateFinder` then gives each message its template. The result depends only on which
/// messages there are, not on their order, their counts or how they were shared among threads.
///
///   message   user bob logged in from 10.0.0.7 after 3 tries
///   skeleton  user bob logged in from 0 after 0 tries         numbers become 0
///   shape     user bob logged in from <*> after <*> tries     tokens, each with a `Kind`
///   pattern   user <*> logged in from <*> after <*> tries     similar shapes, merged
///
/// Only shapes with the same punctuation and fixed words, their "frame", are merged by position.
namespace cleave {

class TemplateLearner {
  /// For each frame, the lowest hash that is known to fall outside the sample.
  using Cutoffs = std::unordered_map<std::uint64_t, std::uint64_t>;

 public:
  /// The most shapes to learn from. If there are more, each frame keeps an equal share.
  static constexpr std::size_t kMostShapes = 50'000;

  /// The shapes of some messages. One per thread; merge it after some megabytes.
  class Sample {
   public:
    void add(std::string_view message);

   private:
    friend TemplateLearner;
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

  explicit TemplateLearner(std::size_t most_shapes = kMostShapes) : most_shapes_(most_shapes) {}

  /// A sample that skips the shapes already known to be dropped. Any thread may call this.
  [[nodiscard]] Sample new_sample();

  /// Moves the shapes of `sample` into the learner. Any thread may call this.
  void merge(Sample& sample);

  /// The shapes so far, as bytes for `merge_packed` of a learner in another process.
  [[nodiscard]] std::string pack_shapes();
  void merge_packed(std::string_view shapes);

  /// The patterns for a `TemplateSet`. They are bytes, and may go to another process.
  [[nodiscard]] std::vector<std::string> learn();

  /// Whether `learn` had to leave shapes out.
  [[nodiscard]] bool is_sampled() const { return cutoffs_ != nullptr; }

 private:
  void drop_surplus();

  std::size_t most_shapes_;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Sample::Shape> shapes_;  // By hash.
  std::shared_ptr<const Cutoffs> cutoffs_;
};

/// Learned patterns, ready for matching. Immutable, so all threads share one.
class TemplateSet {
 public:
  explicit TemplateSet(const std::vector<std::string>& patterns);

  /// The template of the pattern that fits `shape`, or null. An exact word wins over a wildcard.
  [[nodiscard]] const std::string* match(const templates::Tokens& shape) const;

 private:
  // A node of a trie is the hash of the path to it.
  using Node = std::uint64_t;
  const std::string* match_from(Node node, const templates::Tokens& shape, std::size_t at,
                                std::size_t& steps_left) const;

  static constexpr std::uint32_t kNoTemplate = UINT32_MAX;
  std::unordered_map<Node, std::uint32_t> nodes_;  // The index of the template that ends there.
  std::vector<std::string> templates_;
};

/// One per thread.
class TemplateFinder {
 public:
  explicit TemplateFinder(const TemplateSet& set) : set_(set) {}

  /// The result lasts until the next call. If no pattern fits, only obvious variables are masked.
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
