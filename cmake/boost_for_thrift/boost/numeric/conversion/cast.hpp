// libthrift's headers name this function of Boost in a template that cleave never instantiates.
#pragma once

namespace boost {
template <typename To, typename From>
To numeric_cast(From value);
}
