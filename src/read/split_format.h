#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "column/evidence.h"
#include "formats/layout.h"
#include "read/pass.h"

namespace cleave {

/// What a split of splits.h holds.
struct SplitContent {
  struct File {
    std::size_t input = 0;  ///< Its place among the job's inputs, or that of its archive.
    std::string name;
    std::string location;  ///< Finds it, or the archive that holds it, from any working directory.
    std::string member;    ///< Its path in that archive.
    std::uint64_t stored_size = 0;
    std::string stamp;
    bool may_grow = false;
    std::size_t shape = 0;
    std::uint64_t end = 0;  ///< Of the records of all splits.
  };
  struct FileShape {
    Layout layout;  ///< Its format and state travel in the next two members.
    std::string format;
    std::string state;
    std::vector<std::size_t> places;
    std::size_t group = 0;
  };

  bool is_checked = false;
  bool has_made_up_names = false;
  std::vector<DialectGroup> groups;
  std::vector<std::string> all_names;
  GroupEvidence evidence;        ///< It holds what a table remembers, too.
  std::vector<Outline> outline;  ///< One, if the plan has one.
  std::vector<FileShape> shapes;
  /// The first file of each shape is the one whose text sets up its front end. It may have no
  /// range in this split, and neither may any file of a shape that only helps describe the columns.
  std::vector<File> files;
  /// At most one for each file. `source` is a place in `files`.
  std::vector<Segment> segments;
  std::vector<std::string> templates;  ///< The patterns of `--templates`.
  Counts skipped;  ///< Lines around the records of the files that start in this split.
};

void each_member(auto& visit, Layout& layout) {
  Dialect& dialect = layout.dialect;
  visit(dialect.delimiter, dialect.record_end, dialect.quote, dialect.escape,
        dialect.escape_letters, dialect.comment, layout.names, layout.has_header,
        layout.header_records, layout.trailing_delimiter, layout.data_start, layout.skipped,
        layout.is_log, dialect.escapes_only_in_quotes, dialect.allows_padded_quotes,
        dialect.is_padded, dialect.has_edges, layout.bare_names);
}

// Its padding would make equal splits differ.
void each_member(auto& visit, Evidence& evidence) {
  visit(evidence.candidates, evidence.signs, evidence.scale, evidence.integer_digits,
        evidence.parts, evidence.dress, evidence.keeps_formulas, evidence.remembered, evidence.use,
        evidence.wanted_of_mark, evidence.wanted_of_order);
}

void each_member(auto& visit, DialectGroup& group) {
  visit(group.name, group.delimiters, group.first_file);
}

void each_member(auto& visit, SplitContent::FileShape& shape) {
  visit(shape.layout, shape.format, shape.state, shape.places, shape.group);
}

void each_member(auto& visit, SplitContent::File& file) {
  visit(file.input, file.name, file.location, file.member, file.stored_size, file.stamp,
        file.may_grow, file.shape, file.end);
}

void each_member(auto& visit, SplitContent& split) {
  visit(split.is_checked, split.has_made_up_names, split.groups, split.all_names, split.evidence,
        split.outline, split.shapes, split.files, split.segments, split.templates, split.skipped);
}

std::string pack_split(SplitContent content);

/// Throws a usage error if `bytes` is not what this version's `pack_split` wrote.
SplitContent unpack_split(std::string_view bytes);

}  // namespace cleave
