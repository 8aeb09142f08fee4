#include "formats/delimited/sniff/words.h"

#include <string>

#include "core/strings.h"

namespace cleave::sniffing {
namespace {

constexpr std::string_view kUnits =
    " % ‰ $ € £ ¥ usd eur gbp chf jpy cny mg g kg t lb lbs oz nm µm um mm cm m km in ft mi m2 m3 m²"
    " m³ km2 km² ha ml l ns µs ms s sec min h hr d day days yr year years c f k deg degc degf rad v"
    " mv volts a ma w kw mw wh kwh mwh j kj kcal n kn pa hpa kpa mpa bar mbar psi hz khz mhz rpm"
    " mph kph db ppm ppb mol mmol kb mb gb pcs count percent seconds minutes hours meters metres"
    " degrees utc ";

constexpr std::string_view kUsualNames =
    " id name code key type title label description category status city country state region"
    " address email item product value text comment ";

bool is_listed(std::string_view word, std::string_view list) {
  return list.find(' ' + lower_case(word) + ' ') != std::string::npos;
}

}  // namespace

bool is_unit(std::string_view text) {
  if (text.size() > 2 && (text.front() == '(' || text.front() == '[')) {
    return is_unit(text.substr(1, text.size() - 2).substr(0, 16));
  }
  if (text.starts_with("°") || text.starts_with("deg ")) return true;
  return !equals_ignoring_case(text, "n/a") && !equals_ignoring_case(text, "n/d") &&
         is_listed(text.substr(0, text.find('/')), kUnits);
}

bool is_usual_name(std::string_view text) {
  return is_listed(text.substr(text.find_last_of(" _") + 1), kUsualNames);
}

}  // namespace cleave::sniffing
