#include "contract/feeds/files/sidecar_check.h"

#include <algorithm>
#include <string>
#include <utility>

namespace cleave {

std::vector<Error> SidecarCheck::start(const Contract& contract, const Listing& listing,
                                       const std::vector<Delivery>& deliveries,
                                       const Control* control) {
  subjects_.clear();
  std::vector<Input*> inputs;
  for (const Delivery& delivery : deliveries) {
    for (Input* input = delivery.input.get(); input != nullptr; input = input->archive()) {
      if (subjects_.try_emplace(input).second) inputs.push_back(input);
    }
  }
  const Sidecars sidecars(contract.settings["sidecar"]);
  listing.questions.for_each(contract.reading.thread_count(), inputs.size(), [&](std::size_t at) {
    Subject& subject = subjects_.at(inputs[at]);
    try {
      if (subject.claims.empty()) subject.claims = sidecars.claims_about(*inputs[at], control);
      verify_bytes(*inputs[at], subject.claims, listing.questions);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kRefused) throw;
      subject.error = error;
    }
  });

  std::vector<Error> refusals;
  for (const Delivery& delivery : deliveries) {
    try {
      bool has_claims = false;
      for (const Input* input = delivery.input.get(); input != nullptr; input = input->archive()) {
        const Subject& subject = subjects_.at(input);
        if (subject.error) throw Error(*subject.error);
        has_claims |= !subject.claims.empty();
      }
      if (!has_claims) sidecars.accept_none(outermost(*delivery.input));
    } catch (const Error& error) {
      refusals.emplace_back(error.kind(), error.what(), Place{.file = delivery.input->name()});
    }
  }

  std::erase_if(subjects_, [](const auto& entry) {
    return std::ranges::count(entry.second.claims, Claim::kRows, &Claim::kind) == 0;
  });
  // Members that were loaded before count too.
  const auto add_loaded = [&](const Input& member, std::string_view hash) {
    if (subjects_.empty() || member.archive() == nullptr) return;
    const std::vector<LedgerPart> parts = listing.ledger.parts_with(hash);
    if (!parts.empty()) set_rows(member, parts.front().part->records);
  };
  for (const auto& [member, hash] : listing.loaded_members) add_loaded(*member, hash);
  for (const InboxFile& file : listing.candidates) add_loaded(*file.input, file.record.hash);
  return refusals;
}

void SidecarCheck::set_rows(const Input& input, std::uint64_t rows) {
  for (const Input* holder = &input; holder != nullptr; holder = holder->archive()) {
    const auto subject = subjects_.find(holder);
    if (subject == subjects_.end()) continue;
    subject->second.total += rows - std::exchange(subject->second.rows[&input], rows);
  }
}

void SidecarCheck::count_rows(const Delivery& delivery) {
  set_rows(*delivery.input, delivery.extent.earlier_records + delivery.record.records.read());
}

void SidecarCheck::verify_rows(const Delivery& delivery) const {
  for (const Input* input = delivery.input.get(); input != nullptr; input = input->archive()) {
    const auto subject = subjects_.find(input);
    if (subject == subjects_.end()) continue;
    try {
      verify_claims(*input, subject->second.claims, Claim::kRows,
                    std::to_string(subject->second.total));
    } catch (const Error& error) {
      throw Error(error.kind(), error.what(), {.file = delivery.input->name()});
    }
  }
}

}  // namespace cleave
