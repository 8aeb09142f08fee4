#include "contract/feeds/decision.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "contract/feeds/inbox.h"
#include "core/strings.h"

namespace cleave {
namespace {

// Records that a file shares with another one.
struct Overlap {
  const InputRecord* other = nullptr;
  const LoadedInput* loaded = nullptr;  // Null if the other file is new too.
  const Start* start = nullptr;         // Set if the file goes on after them.
  std::string_view hash;
  std::string_view wording;
  bool is_doubtful = false;

  // More is better: all of the file for certain, then the longest start, then a doubtful whole.
  [[nodiscard]] auto rank() const {
    return std::tuple(!is_doubtful, start == nullptr, start == nullptr ? 0 : start->part->end);
  }
};

class Decider {
 public:
  Decider(std::span<const Arrival> arrivals, const TableState& state, const Elsewhere& elsewhere,
          const InboxPolicy& policy)
      : arrivals_(arrivals), state_(state), elsewhere_(elsewhere), policy_(policy) {}

  Decision run() && {
    // Corrections come first, since rows that are about to leave are no reason to skip a file.
    std::vector<const Arrival*> undecided;
    for (const Arrival& file : arrivals_) {
      if (!file.is_ready()) continue;
      if (!file.same_as.empty()) {
        decision_.left_out.push_back({&file, file.same_as});
      } else if (!has_changed(file) || accept_change(file)) {
        undecided.push_back(&file);
      }
    }
    for (const Arrival* file : undecided) decide_on(*file);
    return std::move(decision_);
  }

 private:
  [[nodiscard]] bool has_changed(const Arrival& file) const {
    return file.own != nullptr && file.own->parts.back().holds_records() &&
           file.start_from(file.own) == nullptr && !is_rotated(file);
  }

  // A log was rotated if it holds what another one had, or if what it had now has another name.
  [[nodiscard]] bool is_rotated(const Arrival& file) const {
    if (!file.is_log) return false;
    const LoadedInput& own = *file.own;
    const auto is_others = [&](const Start& start) { return start.input != &own; };
    const auto took_over = [&](const Arrival& other) {
      return &other != &file && (other.start_from(&own) != nullptr ||
                                 std::ranges::count(other.longer, &own, &Longer::input) > 0);
    };
    const auto lies_elsewhere = [&](const LoadedPart& part) {
      return elsewhere_.contains(part.hash);
    };
    const auto went_on = [&](const LoadedInput& later) { return may_continue(later, own); };
    return std::ranges::any_of(file.starts, is_others) ||
           std::ranges::any_of(arrivals_, took_over) ||
           std::ranges::any_of(own.parts, lies_elsewhere) ||
           std::ranges::any_of(state_.inputs, went_on);
  }

  bool accept_change(const Arrival& file) {
    if (policy_.on_changed == OnChanged::kAppend) return true;
    if (policy_.on_changed == OnChanged::kReplace) {
      if (corrected_.emplace(file.own, &file).second) return true;
      ask(file, fmt::format("and {} are both corrections of one file; take one of them away",
                            visible(corrected_.at(file.own)->record.location)));
      return false;
    }
    const std::string sizes = fmt::format("{} then, {} now", counted(file.own->last.size, "byte"),
                                          counted(file.record.size, "byte"));
    if (file.record.size == 0 || std::ranges::count(file.longer, file.own, &Longer::input) > 0) {
      ask(file, fmt::format("has changed since it was loaded: its end is gone ({}). If it is being "
                            "sent again, run when that is done. If those records were taken out on "
                            "purpose, set `on_changed: replace`",
                            sizes));
    } else {
      ask(file, fmt::format("has changed since it was loaded ({}), and not just by new records at "
                            "its end. If this is the same delivery, corrected or sent again, set "
                            "`on_changed: replace`. Only if another delivery reuses the name, set "
                            "`on_changed: append`, which keeps the earlier rows too",
                            sizes));
    }
    return false;
  }

  [[nodiscard]] bool is_correction(const Arrival& file) const {
    const auto found = corrected_.find(file.own);
    return found != corrected_.end() && found->second == &file;
  }

  [[nodiscard]] static std::vector<Overlap> overlaps_of(const Arrival& file, const Start* own) {
    std::vector<Overlap> overlaps;
    for (const Start& start : file.starts) {
      const bool is_all = start.seam == Seam::kAtEnd;
      if (own != nullptr && !is_all && start.part->end <= own->part->end) continue;
      overlaps.push_back({&start.input->last, start.input, is_all ? nullptr : &start,
                          start.part->hash,
                          is_all ? "has the same content as" : "starts with all of"});
    }
    for (const auto& [input, is_doubtful] : file.longer) {
      overlaps.push_back({&input->last, input, nullptr, input->last.hash,
                          is_doubtful ? "seems to be the start of" : "is the start of",
                          is_doubtful});
    }
    if (file.original != nullptr) {
      const InputRecord& other = file.original->record;
      overlaps.push_back(
          {&other, nullptr, nullptr, other.hash,
           other.size == file.record.size ? "has the same content as" : "is the start of"});
    }
    return overlaps;
  }

  // `kLoad` means that the overlap does not count.
  [[nodiscard]] OnOverlap answer_for(const Arrival& file, const Overlap& overlap,
                                     bool has_grown) const {
    const bool is_leaving = corrected_.contains(overlap.loaded);
    if (is_leaving && (is_correction(file) || overlap.start != nullptr)) return OnOverlap::kLoad;
    if (are_one_file(file.record.name, overlap.other->name)) return OnOverlap::kSkip;
    const OnOverlap answer = policy_.overlap_for(file.is_log);
    if (is_leaving && answer == OnOverlap::kSkip) return OnOverlap::kLoad;
    // The question is then about the new file, which starts with the same loaded part.
    if (answer == OnOverlap::kRefuse && has_grown && overlap.loaded == nullptr) {
      return OnOverlap::kLoad;
    }
    // Release 0.1.0 left such a file out, so to load it unasked could double its rows.
    const bool is_old = overlap.other->ending == Ending::kUnknown || is_old_original(file, overlap);
    if (answer == OnOverlap::kLoad && !policy_.on_overlap && is_old) return OnOverlap::kRefuse;
    return answer;
  }

  [[nodiscard]] static bool is_old_original(const Arrival& file, const Overlap& overlap) {
    const LoadedInput* loaded = overlap.loaded == nullptr ? file.original->own : nullptr;
    return loaded != nullptr && loaded->last.ending == Ending::kUnknown;
  }

  void decide_on(const Arrival& file) {
    const Start* own = file.start_from(file.own);
    std::optional<Overlap> skipped;
    std::optional<Overlap> asked;
    for (const Overlap& overlap : overlaps_of(file, own)) {
      const OnOverlap answer = answer_for(file, overlap, own != nullptr);
      if (answer == OnOverlap::kLoad) continue;
      const bool skips = answer == OnOverlap::kSkip && !overlap.is_doubtful && !is_correction(file);
      std::optional<Overlap>& best = skips ? skipped : asked;
      if (!best || overlap.rank() > best->rank()) best = overlap;
    }
    if (skipped && skipped->start == nullptr) return leave_out(file, *skipped);
    if (asked && !(skipped && asked->start != nullptr && asked->rank() <= skipped->rank())) {
      return ask_about(file, *asked);
    }
    const Start* start = skipped ? skipped->start : own;
    if (start != nullptr && start->seam == Seam::kInsideRecord) return reread(file, *start);
    if (is_correction(file)) decision_.corrections.push_back(&file);
    deliver(file, start);
  }

  void leave_out(const Arrival& file, const Overlap& overlap) {
    LeftOut& entry = decision_.left_out.emplace_back(&file, std::string(overlap.hash));
    if (are_one_file(file.record.name, overlap.other->name)) return;
    entry.note = fmt::format("left out {}, which {} {}", visible(file.record.location),
                             overlap.wording, visible(overlap.other->location));
  }

  void ask_about(const Arrival& file, const Overlap& overlap) {
    std::string_view advice =
        "If it is a copy, a resend or that file under a new name, set `on_overlap: skip`, which "
        "loads only the records that it adds";
    if (is_correction(file)) {
      advice = overlap.loaded != nullptr ? "If it was overwritten by mistake, put it back as it was"
                                         : "If the other is a copy, take that out of the inbox";
    } else if (overlap.is_doubtful || corrected_.contains(overlap.loaded)) {
      advice = "If it is a copy, take it out of the inbox";
    }
    ask(file, fmt::format("{} {}{}, and would repeat its records. {}. If it is a delivery of its "
                          "own, such as another day's snapshot, set `on_overlap: load`",
                          overlap.wording, visible(overlap.other->location),
                          overlap.loaded != nullptr ? " as that was loaded" : "", advice));
  }

  Delivery& deliver(const Arrival& file, const Start* start) {
    Delivery& delivery = decision_.deliveries.emplace_back(delivery_of(file, start));
    if (start == nullptr) return delivery;
    const std::string& earlier = start->input->last.name;
    delivery.record.is_renamed =
        start->input != file.own || !start->is_last() || earlier != file.record.name;
    if (delivery.record.is_renamed && !are_one_file(file.record.name, earlier)) {
      decision_.notes.push_back(fmt::format("{} was loaded in part as {}; read only the rest",
                                            visible(file.record.location),
                                            visible(start->input->last.location)));
    }
    return delivery;
  }

  // The last record that was loaded has gone on, so its row is wrong and has to be replaced.
  void reread(const Arrival& file, const Start& start) {
    const LoadedInput& cut = *start.input;
    const bool is_free =
        start.is_last() && !corrected_.contains(&cut) && reread_.insert(&cut).second;
    if (is_free && state_.can_withdraw_last_part(cut)) {
      Delivery& delivery = deliver(file, &start);
      delivery.record.rereads = &cut - state_.inputs.data();
      delivery.record.begin = delivery.extent.begin = start.part->begin;
      delivery.record.is_renamed |= cut.parts.size() == 1;
      delivery.earlier_records =
          cut.parts.size() == 1 ? 0 : cut.parts[cut.parts.size() - 2].records;
    } else if (file.is_log) {
      deliver(file, &start);  // The rest of the line continues the record, in a row of its own.
      return;
    } else if (is_free && &cut == file.own) {
      decision_.corrections.push_back(&file);
      deliver(file, nullptr);
    } else {
      return ask(file, fmt::format("goes on in the middle of the last record that was loaded from "
                                   "{}, whose row cannot be replaced. {}",
                                   visible(cut.last.location), kAdviceOnCorrections));
    }
    decision_.notes.push_back(
        fmt::format("the last record that was loaded from {} has gone on, so the rows of that load "
                    "were replaced",
                    visible(cut.last.location)));
  }

  void ask(const Arrival& file, const std::string& question) {
    decision_.questions.push_back(
        {file.record.location, fmt::format("{} {}", visible(file.record.location), question)});
  }

  std::span<const Arrival> arrivals_;
  const TableState& state_;
  const Elsewhere& elsewhere_;
  const InboxPolicy& policy_;
  std::map<const LoadedInput*, const Arrival*> corrected_;  // To the file that corrects it.
  std::set<const LoadedInput*> reread_;
  Decision decision_;
};

}  // namespace

Decision decide(std::span<const Arrival> arrivals, const TableState& state,
                const Elsewhere& elsewhere, const InboxPolicy& policy) {
  return Decider(arrivals, state, elsewhere, policy).run();
}

Delivery delivery_of(const Arrival& file, const Start* start) {
  Delivery delivery{file.input, file.record};
  if (start != nullptr) {
    delivery.record.begin = delivery.extent.begin = start->part->end;
    delivery.earlier_records = start->part->records;
  }
  // A writer that has ended its records so far will end the last one too.
  const bool ends_records = start != nullptr && start->seam == Seam::kAfterRecordEnd;
  delivery.extent.whole_records_only =
      file.is_unfinished || (ends_records && file.quiet_in.count() > 0);
  delivery.extent.may_grow = file.was_fresh;
  return delivery;
}

bool are_one_file(std::string_view name, std::string_view other) {
  return name != other && without_compression(name) == without_compression(other);
}

}  // namespace cleave
