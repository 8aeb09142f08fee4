#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>

#include "core/options.h"
#include "core/sink.h"
#include "core/summary.h"
#include "io/input.h"
#include "native/call.h"

/// Values on their way between Python and C++. Arrow data crosses only by the C interfaces, since
/// pyarrow has an Arrow library of its own.
namespace cleave::python {

std::string string_from(nb::handle bytes);

/// Spells invalid bytes, as in a file's name, the way `os.fsdecode` does.
nb::str to_str(std::string_view text);

/// Leaves `error` pending, as the class of that name in `cleave._errors`.
void set_python_error(const char* class_name, const Error& error);

/// Takes what `cleave._options.encode` returns.
Options options_from(nb::handle settings);

/// Takes what `cleave._files.sources` returns. It and `call` must outlive the inputs.
Inputs inputs_from(nb::handle sources, Call& call);

/// The sink that writes through `target.write`, in the format that `target.name` suggests.
std::unique_ptr<Sink> file_object_sink(nb::handle target, const Options& options, Call& call);

nb::dict to_dict(const Summary& summary);

/// An object with `__arrow_c_stream__`.
nb::object to_stream(std::shared_ptr<arrow::Table> table);

std::shared_ptr<arrow::RecordBatchReader> batches_from(nb::handle stream);

void bind_bridge(nb::module_& module);

}  // namespace cleave::python
