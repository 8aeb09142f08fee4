#pragma once

#include "core/sink.h"
#include "formats/job.h"

namespace cleave {

/// Reads all of `job.inputs` into `sink`, from `Sink::start` up to but without `Sink::finish`.
Summary read_into(const ReadJob& job, Sink& sink);

}  // namespace cleave
