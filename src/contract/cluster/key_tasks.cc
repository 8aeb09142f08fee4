#include "contract/cluster/key_tasks.h"

#include <atomic>

#include "contract/cluster/blocks.h"

namespace cleave {
namespace {

enum class KeyBlock : char { kRead, kStaying, kLeaving, kRepeats };

struct BareKey {
  KeyHash key;
};

}  // namespace

bool SendReadKeys::run(TaskAttempt& attempt) const {
  Outbox<NumberedKey> outbox(attempt.shuffle, receivers, KeyBlock::kRead);
  std::uint64_t row = RowId::of(split, 0);
  std::string rest;
  read_shared_file(attempt.shared(), path, [&](std::string_view piece) {
    attempt.control.throw_if_cancelled();
    std::vector<NumberedKey> keys;
    for (const KeyHash& key : entries_in<KeyHash>(rest += piece)) keys.push_back({key, row++});
    rest.erase(0, keys.size() * sizeof(KeyHash));
    outbox.add_by_key(keys);
  });
  outbox.flush();
  return true;
}

KeyFindings SendTableKeys::run(TaskAttempt& attempt) const {
  const StoredKeySearch search{
      unpack_schema(columns), key, overwritten, ranges, files.is_withdrawn(), last_reliant_run};
  Outbox<BareKey> staying(attempt.shuffle, receivers, KeyBlock::kStaying);
  Outbox<BareKey> leaving(attempt.shuffle, receivers, KeyBlock::kLeaving);
  const auto send = [](std::span<const KeyHash> hashes, Outbox<BareKey>& outbox) {
    std::vector<BareKey> keys;
    for (const KeyHash& hash : hashes) keys.push_back({hash});
    outbox.add_by_key(keys);
  };
  const std::uint64_t count = search.run(attempt.contract, DataFiles(attempt.table(), files.shape),
                                         files.pointers(), [&](auto stay, auto leave) {
                                           send(stay, staying);
                                           send(leave, leaving);
                                         });
  staying.flush();
  leaving.flush();
  return {.leaving = count};
}

// The keys arrive in any order, so the index keeps the earliest row that it has seen of each.
KeyFindings FindRepeats::run(TaskAttempt& attempt) const {
  constexpr std::uint64_t kIsStored = std::uint64_t{1} << 63;
  Outbox<std::uint64_t> outbox(attempt.shuffle, splits, KeyBlock::kRepeats);
  const auto send = [&](std::uint64_t id) { outbox.add(RowId::file(id), RowId::row(id)); };
  const auto on_repeat = [&](NumberedKey& kept, const NumberedKey& other) {
    send(other.row < kept.row ? std::exchange(kept.row, other.row) : other.row);
  };
  std::atomic<std::uint64_t> stored = 0;
  std::atomic<std::uint64_t> returning = 0;
  const auto on_match = [&](NumberedKey& first, const NumberedKey& in_table) {
    if (in_table.row == static_cast<std::uint64_t>(KeyBlock::kLeaving)) {
      ++returning;
    } else if (first.row < kIsStored) {
      send(std::exchange(first.row, kIsStored));
      ++stored;
    }
  };

  KeyIndex<NumberedKey> index(attempt.key_limits());
  receive_entries<NumberedKey>(attempt.shuffle, KeyBlock::kRead,
                               [&](const auto& keys) { index.add(keys, on_repeat); });
  attempt.shuffle.receive([&](std::string_view block) {
    if (block.back() == static_cast<char>(KeyBlock::kRead)) return;
    std::vector<NumberedKey> keys;
    for (const KeyHash& key : entries_in<KeyHash>(block))
      keys.push_back({key, static_cast<std::uint64_t>(block.back())});
    index.match(keys, on_match);
  });
  index.finish(on_repeat, on_match);
  outbox.flush();
  return {.stored = stored, .returning = returning};
}

ListRepeats::Result ListRepeats::run(TaskAttempt& attempt) const {
  RowSet repeats(rows);
  receive_entries<std::uint64_t>(attempt.shuffle, KeyBlock::kRepeats, [&](const auto& found) {
    for (const std::uint64_t row : found) repeats.add(row);
  });
  const std::uint64_t count = repeats.count();
  return {count > 0 ? attempt.share_bytes("repeats", pack(std::move(repeats))) : "", count};
}

FoundRepeats find_repeats(Executors& executors, std::span<const TaskKeys> read,
                          const StoredKeySearch* search, const TableState& state) {
  const auto stored = search != nullptr ? files_with_rows(state) : std::vector<const DataFile*>();
  const std::vector<ItemRange> groups = executors.share_out(stored);
  std::uint64_t keys = estimated_rows(stored);
  for (const TaskKeys& split : read) keys += split.rows;
  const std::size_t receivers = executors.comparing_tasks(keys, read.size() + groups.size());

  TaskList senders;
  for (const ItemRange& group : groups) {
    senders.push_back(
        executors.task(SendTableKeys{{state.shape, group.of(stored), search->is_replaced},
                                     pack_schema(*search->columns),
                                     search->key,
                                     search->overwritten,
                                     search->ranges,
                                     search->last_reliant_run,
                                     receivers}));
  }
  TaskList listers;
  for (std::size_t at = 0; at < read.size(); ++at) {
    if (read[at].rows > 0)
      senders.push_back(executors.task(SendReadKeys{read[at].path, at, receivers}));
    listers.push_back(executors.task(ListRepeats{read[at].rows}));
  }
  const TaskList finders(receivers, executors.task(FindRepeats{read.size()}));

  FoundRepeats found{.splits = std::vector<ListRepeats::Result>(read.size())};
  if (senders.empty()) return found;
  const std::vector<TaskList> results = executors.shuffle({senders, finders, listers});
  for (std::size_t at = 0; at < groups.size(); ++at)
    found.findings.leaving += unpack<KeyFindings>(results[0][at]).leaving;
  for (const std::string& result : results[1]) {
    const auto part = unpack<KeyFindings>(result);
    found.findings.stored += part.stored;
    found.findings.returning += part.returning;
  }
  std::ranges::transform(results[2], found.splits.begin(), unpack<ListRepeats::Result>);
  return found;
}

}  // namespace cleave
