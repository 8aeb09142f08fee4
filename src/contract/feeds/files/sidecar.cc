#include "contract/feeds/files/sidecar.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "contract/feeds/files/questions.h"
#include "contract/input_bytes.h"
#include "core/strings.h"
#include "io/url.h"

namespace cleave {
namespace {

constexpr std::size_t kLargestSidecar = 1 << 20;
constexpr std::array kClaimNames{"size", "MD5", "SHA-256", "row count"};

std::optional<Claim::Kind> kind_named(std::string_view key) {
  static const RE2 size(R"((?i)(file|data)?[_-]?(size|bytes|length)([_-]?bytes)?)");
  static const RE2 rows(R"((?i)(total[_-]?|num[_-]?)?(rows?|records?|lines?|count)([_-]?count)?)");
  if (RE2::FullMatch(key, size)) return Claim::kSize;
  if (RE2::FullMatch(key, rows)) return Claim::kRows;
  return std::nullopt;
}

// If `text` lists the checksums of several files, drops the lines about files other than `name`.
std::string lines_about(const std::string& text, const std::string& name) {
  static const RE2 listed(R"(\\?[[:xdigit:]]{32,64} [ *].+|\w+ ?\(.+\) ?= [[:xdigit:]]+\s*)");
  const auto lines = split(text, "\n");
  const auto is_listed = [](std::string_view line) { return RE2::FullMatch(line, listed); };
  if (std::ranges::count_if(lines, is_listed) < 2) return text;
  const RE2 names_it(R"([ */(])" + RE2::QuoteMeta(name) + R"((\)|\s*$))");
  std::string kept;
  for (const std::string_view line : lines) {
    if (!is_listed(line) || RE2::PartialMatch(line, names_it)) kept.append(line) += '\n';
  }
  return kept;
}

// Absent if there is no such file beside `input`.
std::optional<std::string> sidecar_text(const Input& input, const std::string& sidecar,
                                        const Control* control) {
  const std::shared_ptr<Input> found = input.find_sibling(sidecar, control);
  if (!found) return std::nullopt;
  std::string text = text_at(*found, {.binary = true, .control = control}, 0, kLargestSidecar + 1);
  if (text.size() <= kLargestSidecar) return text;
  throw Error(ErrorKind::kIo, fmt::format("cannot read {}: it has more than {}", visible(sidecar),
                                          counted(kLargestSidecar, "byte")));
}

std::vector<Claim> parse_claims(const std::string& sidecar, const std::string& whole,
                                const std::string& name) {
  static const RE2 hash(R"((?:^|[\s"'=:,|\\])([[:xdigit:]]{64}|[[:xdigit:]]{32})(?:$|[\s"',|}]))");
  static const RE2 number(R"(([\w-]+)["']?\s*[:=]\s*["']?0*(\d+))");
  const std::string text = lines_about(whole, name);
  std::vector<Claim> claims;
  std::string key;
  std::string value;
  for (std::string_view rest = text; RE2::FindAndConsume(&rest, hash, &value);) {
    claims.push_back(
        {value.size() == 32 ? Claim::kMd5 : Claim::kSha256, lower_case(value), sidecar});
  }
  for (std::string_view rest = text; RE2::FindAndConsume(&rest, number, &key, &value);) {
    if (const auto kind = kind_named(key)) claims.push_back({*kind, value, sidecar});
  }
  const auto by_suffix = kind_named(sidecar.substr(sidecar.rfind('.') + 1));
  if (claims.empty() && by_suffix && RE2::PartialMatch(text, R"(^\s*0*(\d+)(?:\s|$))", &value)) {
    claims.push_back({*by_suffix, value, sidecar});
  }
  if (!claims.empty()) return claims;
  throw Error(ErrorKind::kRefused,
              fmt::format("{} states no size, MD5, SHA-256 or row count of {}; write it as md5sum "
                          "does, or as lines such as rows=1200",
                          visible(sidecar), visible(name)),
              {.file = sidecar});
}

}  // namespace

Sidecars::Sidecars(const Setting& settings)
    : suffixes_{".md5", ".sha256", ".size", ".rows", ".count", ".ctl", ".chk", ".manifest"},
      required_(settings["required"].flag_or(false)) {
  const std::string& own = settings["suffix"].text;
  if (!own.empty() && std::ranges::count(suffixes_, own) == 0) suffixes_.push_back(own);
}

bool Sidecars::is_sidecar(std::string_view name) const {
  return std::ranges::any_of(suffixes_,
                             [&](const std::string& suffix) { return name.ends_with(suffix); });
}

std::vector<Claim> Sidecars::claims_about(const Input& input, const Control* control) const {
  const std::string& path = input.name();
  // Many web servers answer for any name, or deny access to missing files, so they are asked only
  // if a sidecar is required.
  if (!required_ && input.archive() == nullptr && is_http_url(path)) return {};
  std::vector<Claim> claims;
  for (const std::string& suffix : suffixes_) {
    // `feed.md5` serves `feed.csv` only if that has no `feed.csv.md5`.
    for (const std::string& stem :
         {path, std::filesystem::path(path).replace_extension().string()}) {
      const auto text = sidecar_text(input, stem + suffix, control);
      if (!text) continue;
      std::ranges::move(parse_claims(stem + suffix, *text, std::filesystem::path(path).filename()),
                        std::back_inserter(claims));
      break;
    }
  }
  return claims;
}

void Sidecars::accept_none(const Input& input) const {
  if (!required_) return;
  throw Error(ErrorKind::kRefused,
              fmt::format("{} has no sidecar file yet, and the contract requires one",
                          visible(input.name())),
              {.file = input.name()});
}

void verify_claims(const Input& input, const std::vector<Claim>& claims, Claim::Kind kind,
                   const std::string& actual) {
  for (const Claim& claim : claims) {
    if (claim.kind != kind || claim.value == actual) continue;
    throw Error(ErrorKind::kRefused,
                fmt::format("the {} of {} is {}, but {} says {}; the file is damaged or still "
                            "arriving",
                            kClaimNames[kind], visible(input.name()), actual,
                            visible(claim.sidecar), claim.value),
                {.file = input.name()});
  }
}

void verify_bytes(Input& input, const std::vector<Claim>& claims, FileQuestions& questions) {
  if (const auto size = input.stored_size()) {
    verify_claims(input, claims, Claim::kSize, std::to_string(*size));
  }
  for (const Claim::Kind kind : {Claim::kMd5, Claim::kSha256}) {
    if (std::ranges::count(claims, kind, &Claim::kind) == 0) continue;
    const AskChecksum question{kind == Claim::kMd5 ? Digest::kMd5 : Digest::kSha256};
    verify_claims(input, claims, kind, questions.ask(input, question));
  }
}

}  // namespace cleave
