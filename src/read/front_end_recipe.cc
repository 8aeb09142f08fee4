#include "read/front_end_recipe.h"

#include <mutex>

namespace cleave {
namespace {

class LazyFrontEnd final : public FrontEnd {
 public:
  explicit LazyFrontEnd(FrontEndRecipe recipe) : recipe_(std::move(recipe)) {}

  [[nodiscard]] std::unique_ptr<Splitter> new_splitter() const override {
    return opened().new_splitter();
  }
  [[nodiscard]] std::optional<std::size_t> guess_start(std::string_view text,
                                                       bool at_end) const override {
    return opened().guess_start(text, at_end);
  }
  [[nodiscard]] bool splits_between_characters() const override {
    return opened().splits_between_characters();
  }

 private:
  const FrontEnd& opened() const {
    const std::scoped_lock lock(mutex_);
    if (!opened_) opened_ = recipe_.open();
    return *opened_;
  }

  const FrontEndRecipe recipe_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<FrontEnd> opened_;
};

}  // namespace

std::unique_ptr<FrontEnd> FrontEndRecipe::open() const {
  const std::unique_ptr<Text> text = open_as(*layout.format, input, job);
  return layout.format->open(
      {layout, job.options, input, *text, end, declared_tests, outline, columns});
}

std::unique_ptr<FrontEnd> open_on_first_use(FrontEndRecipe recipe) {
  return std::make_unique<LazyFrontEnd>(std::move(recipe));
}

}  // namespace cleave
