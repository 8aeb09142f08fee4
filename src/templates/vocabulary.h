#pragma once

#include <cstdint>
#include <string_view>

/// The everyday words of log messages. They tell a message's fixed text from the names in it, which
/// statistics cannot do on a handful of messages.
namespace cleave::templates {

enum class Sense : std::uint8_t {
  kUnknown,
  kOutcome,      ///< `failed`, `started`: tells messages apart whatever else they share.
  kGrammar,      ///< `the`, `is`
  kAuxiliary,    ///< `cannot`: a verb follows.
  kPreposition,  ///< `from`: a name may follow.
  kAction,       ///< `upload`, `parsing`
  kThing,        ///< `memory`
  kNamedThing,   ///< `table`: its name may follow.
  kActor,        ///< `user`: its name is likely to follow.
  kReason,       ///< `status`: its value is fixed text, not a name.
  kLiteral,      ///< `true`, `null`
  kUnit,         ///< `ms`, `UTC`: part of the number before it.
  kCalendar,     ///< `Jan`, `Monday`
};

/// Ignores the case of ASCII letters.
Sense sense_of(std::string_view word);

/// Whether the value of `key` is fixed text, as with `status`, `errorCode` and `fail_reason`.
bool names_reason(std::string_view key);

/// Whether `word` ends as verbs and abstract nouns do, and names seldom do.
bool has_prose_ending(std::string_view word);

/// Whether `label` commonly ends a host name.
bool is_top_domain(std::string_view label);

}  // namespace cleave::templates
