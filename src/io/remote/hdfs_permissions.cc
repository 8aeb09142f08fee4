#include "io/remote/hdfs_permissions.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

namespace cleave::remote {
namespace {

constexpr unsigned kOwnerBits = 0700;
constexpr unsigned kGroupBits = 0070;
constexpr unsigned kOtherBits = 0007;

/// `rwx` or some of it, as the same bits for the owner, the group and others.
unsigned bits_of_letters(std::string_view letters) {
  const auto has = [&](char letter) { return letters.find(letter) != std::string_view::npos; };
  return (has('r') ? 0444 : 0) | (has('w') ? 0222 : 0) | (has('x') ? 0111 : 0);
}

std::string letters_of_bits(unsigned bits) {
  return {(bits & 4) != 0 ? 'r' : '-', (bits & 2) != 0 ? 'w' : '-', (bits & 1) != 0 ? 'x' : '-'};
}

}  // namespace

// The symbolic form says what is allowed. Unlike in a shell, clauses do not add up: each starts
// from nothing, and the last one for a class counts.
std::optional<unsigned> parse_umask(std::string_view text) {
  unsigned octal = 0;
  if (RE2::FullMatch(text, "0*([0-7]{3})", RE2::Octal(&octal))) return octal;
  static const RE2 clause(R"(([ugoa]*)[+=-]*([+=-])([rwx]*)(?:,+|$))");
  unsigned allowed = 0;
  do {
    std::string classes;
    std::string sign;
    std::string letters;
    if (!RE2::Consume(&text, clause, &classes, &sign, &letters)) return std::nullopt;
    unsigned named = 0;
    for (const auto& [letter, bits] :
         {std::pair{'u', kOwnerBits}, {'g', kGroupBits}, {'o', kOtherBits}}) {
      if (classes.find(letter) != std::string::npos) named |= bits;
    }
    if (named == 0) named = 0777;
    allowed = (allowed & ~named) | (sign == "-" ? 0 : bits_of_letters(letters) & named);
  } while (!text.empty());
  return ~allowed & 0777;
}

std::string Permissions::acl_spec() const {
  std::string spec =
      fmt::format("user::{},other::{},{}::{}", letters_of_bits(mode >> 6), letters_of_bits(mode),
                  acl.empty() ? "group" : "mask", letters_of_bits(mode >> 3));
  for (const std::string& entry : acl) spec += ',' + entry;
  return spec;
}

// A default ACL takes the place of the umask.
unsigned mode_of_new_file(std::span<const std::string> folder_acl, unsigned umask) {
  const auto by_default = [&](std::string_view kind) -> std::optional<unsigned> {
    const std::string start = fmt::format("default:{}::", kind);
    const auto found = std::ranges::find_if(
        folder_acl, [&](const std::string& entry) { return entry.starts_with(start); });
    if (found == folder_acl.end()) return std::nullopt;
    return bits_of_letters(found->substr(start.size()));
  };
  const std::optional<unsigned> owner = by_default("user");
  if (!owner) return kNewFileMode & ~umask;
  const unsigned group = by_default("mask").value_or(by_default("group").value_or(0));
  return kNewFileMode & ((*owner & kOwnerBits) | (group & kGroupBits) |
                         (by_default("other").value_or(0) & kOtherBits));
}

Permissions permissions_to_replace(Permissions old, unsigned new_mode, bool keeps_group) {
  if (!keeps_group) {
    // The group changes, so nobody must gain by that: group and others get what both had before.
    const unsigned shared = old.acl.empty() ? old.mode & (old.mode >> 3) & kOtherBits : 0;
    old = {(old.mode & kOwnerBits) | shared << 3 | shared};
  }
  old.mode &= new_mode;
  return old;
}

}  // namespace cleave::remote
