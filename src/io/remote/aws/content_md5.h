#pragma once

#include <string>

#include "io/remote/connection.h"

namespace cleave::remote {

/// The value of the header Content-MD5, by which a server checks the bytes that it receives.
std::string content_md5(const Payload& payload);

}  // namespace cleave::remote
