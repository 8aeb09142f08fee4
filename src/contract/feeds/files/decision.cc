#include "contract/feeds/files/decision.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "contract/feeds/files/inbox.h"
#include "core/strings.h"
#include "io/url.h"

namespace cleave {
namespace {

constexpr std::string_view kAdviceToLoad =
    "If it is a delivery of its own, such as another day's snapshot, set `on_overlap: load`";

// Records that a file shares with another one.
struct Overlap {
  const InputRecord* other = nullptr;
  const LoadedInput* loaded = nullptr;  // Null if the other file is new too.
  const Start* start = nullptr;         // Set if the file starts with all that was loaded.
  std::string_view hash;
  Longer::Proof proof = Longer::Proof::kFull;

  [[nodiscard]] bool is_whole_file() const {
    return start == nullptr || start->seam == Seam::kAtEnd;
  }

  // More is better: all of the file, then the longest start, then all of it without any proof.
  [[nodiscard]] auto rank() const {
    return std::tuple(proof != Longer::Proof::kNone, is_whole_file(),
                      start == nullptr ? 0 : start->part->end);
  }

  [[nodiscard]] std::string describe(const Arrival& file) const {
    std::string_view verb =
        proof == Longer::Proof::kFull ? "is the start of" : "seems to be the start of";
    if (hash == file.record.hash) verb = "has the same content as";
    if (!is_whole_file()) verb = "starts with all of";
    return fmt::format("{} {}", verb, visible(other->location));
  }
};

std::vector<Overlap> overlaps_of(const Arrival& file, const Start* own) {
  std::vector<Overlap> overlaps;
  for (const Start& start : file.starts) {
    const bool adds_to_own = own == nullptr || start.part->end > own->part->end ||
                             (start.seam == Seam::kAtEnd && &start != own);
    if (adds_to_own)
      overlaps.push_back({&start.input->last, start.input, &start, start.part->hash});
  }
  for (const auto& [input, proof] : file.longer) {
    overlaps.push_back({&input->last, input, nullptr, input->last.hash, proof});
  }
  if (file.original != nullptr) {
    overlaps.push_back({&file.original->record, nullptr, nullptr, file.original->record.hash});
  }
  return overlaps;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// A contract that derives values from the name loads equal files unasked, unless that could double
// rows: the name is the same, the file has only moved with its folder, or release 0.1.0 loaded the
// other file and so may have left this one out.
bool may_load_unasked(const Arrival& file, const Overlap& overlap) {
  const InputRecord& other = *overlap.other;
  const LoadedInput* loaded = overlap.loaded != nullptr ? overlap.loaded : file.original->own;
  const bool has_moved = overlap.loaded != nullptr && !is_remote(other.name) &&
                         other.modified_ns == file.record.modified_ns &&
                         base_name(other.name) == base_name(file.record.name);
  return other.location != file.record.location && other.name != file.record.name && !has_moved &&
         (loaded == nullptr || loaded->parts.front().ending != Ending::kUnknown);
}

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
      } else if (!is_outdated(file) && (!has_changed(file) || accept_change(file))) {
        undecided.push_back(&file);
      }
    }
    for (const Arrival* file : undecided) decide_on(*file);
    return std::move(decision_);
  }

 private:
  // A file may still hold what a correction has replaced, and must not bring that back. Only under
  // its own name is that a correction too.
  bool is_outdated(const Arrival& file) {
    const auto found = state_.corrected.find(file.record.hash);
    if (found == state_.corrected.end() || found->second == file.record.name) return false;
    const auto is_loaded = [](const Start& start) { return start.seam == Seam::kAtEnd; };
    if (!file.longer.empty() || std::ranges::any_of(file.starts, is_loaded)) return false;
    if (are_one_file(file.record.name, found->second)) {
      decision_.left_out.push_back({&file, file.record.hash,
                                    fmt::format("left out {}, which has been corrected since",
                                                visible(file.record.location))});
      return true;
    }
    if (policy_.overlap_for(file.is_log) == OnOverlap::kLoad ||
        state_.last_input(file.record.name) != nullptr)
      return false;
    ask(file, fmt::format("holds what {} had before it was corrected, and would bring that back. "
                          "If it is a copy, take it out of the inbox. {}",
                          visible(base_name(found->second)), kAdviceToLoad));
    return true;
  }

  [[nodiscard]] static bool has_changed(const Arrival& file) {
    return file.own != nullptr && file.own->parts.back().holds_records() &&
           file.start_from(file.own) == nullptr;
  }

  // Whether it holds what another file had, or what it had now lies under another name.
  [[nodiscard]] bool looks_rotated(const Arrival& file) const {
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

  // Returns whether the file is to be read as a new one, or as a correction.
  bool accept_change(const Arrival& file) {
    if (policy_.on_changed == OnChanged::kAppend || (file.is_log && looks_rotated(file)))
      return true;
    // Until it has a record, its content cannot show that it is a log.
    if (!file.has_whole_record && policy_.on_changed == OnChanged::kRefuse && looks_rotated(file)) {
      decision_.waiting.push_back(&file);
      return false;
    }
    if (policy_.on_changed == OnChanged::kReplace) {
      if (corrected_.emplace(file.own, &file).second) return true;
      ask(file, fmt::format("and {} are both corrections of one file; take one of them away",
                            visible(corrected_.at(file.own)->record.location)));
      return false;
    }
    const std::string sizes = fmt::format("{} then, {} now", counted(file.own->last.size, "byte"),
                                          counted(file.record.size, "byte"));
    if (file.is_log) {
      ask(file, fmt::format("has changed since it was loaded ({}), and its earlier lines are in no "
                            "other input. If it was rotated, let `source_path` match the rotated "
                            "names too, or set `on_changed: append`",
                            sizes));
    } else if (file.record.size == 0 ||
               std::ranges::count(file.longer, file.own, &Longer::input) > 0) {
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

  // `kLoad` means that the overlap does not count.
  [[nodiscard]] OnOverlap answer_for(const Arrival& file, const Overlap& overlap,
                                     bool has_grown) const {
    const bool is_leaving = corrected_.contains(overlap.loaded);
    if (is_leaving && (is_correction(file) || !overlap.is_whole_file())) return OnOverlap::kLoad;
    if (are_one_file(file.record.name, overlap.other->name)) return OnOverlap::kSkip;
    OnOverlap answer = policy_.overlap_for(file.is_log);
    if (answer == OnOverlap::kLoad && !policy_.on_overlap && !may_load_unasked(file, overlap)) {
      answer = OnOverlap::kRefuse;
    }
    if (answer == OnOverlap::kSkip && is_leaving) return OnOverlap::kLoad;
    // The question is then about the new file, which starts with the same loaded part.
    if (answer == OnOverlap::kRefuse && has_grown && overlap.loaded == nullptr) {
      return OnOverlap::kLoad;
    }
    return answer;
  }

  void decide_on(const Arrival& file) {
    const Start* own = file.start_from(file.own);
    std::optional<Overlap> skipped;
    std::optional<Overlap> asked;
    for (const Overlap& overlap : overlaps_of(file, own)) {
      const OnOverlap answer = answer_for(file, overlap, own != nullptr);
      if (answer == OnOverlap::kLoad) continue;
      const bool skips = answer == OnOverlap::kSkip && overlap.proof != Longer::Proof::kNone &&
                         !is_correction(file);
      std::optional<Overlap>& best = skips ? skipped : asked;
      if (!best || overlap.rank() > best->rank()) best = overlap;
    }
    const bool is_answered =
        skipped && (skipped->is_whole_file() ||
                    (asked && !asked->is_whole_file() && asked->rank() <= skipped->rank()));
    if (asked && !is_answered) return ask_about(file, *asked);
    const Start* start = skipped ? skipped->start : own;
    if (skipped && start != nullptr && own != nullptr && own->seam == Seam::kInsideRecord &&
        start->seam != Seam::kInsideRecord) {
      return withdraw_cut_resend(file, *own, *start);
    }
    if (skipped && skipped->is_whole_file()) return leave_out(file, *skipped);
    if (start != nullptr && start->seam == Seam::kInsideRecord) return reread(file, *start);
    if (is_correction(file)) decision_.corrections.push_back({&file, file.own});
    deliver(file, start);
  }

  void leave_out(const Arrival& file, const Overlap& overlap) {
    LeftOut& entry = decision_.left_out.emplace_back(&file, std::string(overlap.hash));
    if (are_one_file(file.record.name, overlap.other->name)) return;
    entry.note =
        fmt::format("left out {}, which {}", visible(file.record.location), overlap.describe(file));
  }

  void ask_about(const Arrival& file, const Overlap& overlap) {
    std::string_view advice =
        "If it is a copy, a resend or that file under a new name, set `on_overlap: skip`, which "
        "loads only the records that it adds";
    if (is_correction(file)) {
      advice = overlap.loaded != nullptr ? "If it was overwritten by mistake, put it back as it was"
                                         : "If the other is a copy, take that out of the inbox";
    } else if (corrected_.contains(overlap.loaded) ||
               answer_for(file, overlap, false) == OnOverlap::kSkip) {
      advice = "If it is a copy, take it out of the inbox";
    }
    ask(file,
        fmt::format("{}{}, and would repeat its records. {}. {}", overlap.describe(file),
                    overlap.loaded != nullptr ? " as that was loaded" : "", advice, kAdviceToLoad));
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

  // Whether this run may still replace the rows of the part that `start` is.
  bool claim(const Start& start) {
    return start.is_last() && !corrected_.contains(start.input) &&
           reread_.insert(start.input).second;
  }

  // The file was loaded while it was cut short, and has turned out to repeat `start`.
  void withdraw_cut_resend(const Arrival& file, const Start& cut, const Start& start) {
    if (!claim(cut) || !state_.can_withdraw_last_part(*cut.input)) return ask_about_cut(file, cut);
    deliver(file, &start).record.rereads = cut.input - state_.inputs.data();
  }

  void ask_about_cut(const Arrival& file, const Start& cut) {
    ask(file, fmt::format("goes on in the middle of the last record that was loaded from {}, whose "
                          "row cannot be replaced. {}",
                          visible(cut.input->last.location), kAdviceOnCorrections));
  }

  // The last record that was loaded has gone on, so its row is wrong and has to be replaced.
  void reread(const Arrival& file, const Start& start) {
    const LoadedInput& cut = *start.input;
    const bool is_free = claim(start);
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
    } else if (is_free && state_.last_input(cut.last.name) == &cut && !is_correction(file)) {
      decision_.corrections.push_back({&file, &cut});
      deliver(file, nullptr);
    } else {
      return ask_about_cut(file, start);
    }
    decision_.notes.push_back(fmt::format(
        "the last record that was loaded from {} has gone on, so that load is read again",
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

}  // namespace cleave
