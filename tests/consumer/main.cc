#include <cleave/cleave.h>

#include <cstdio>

// Takes a good file, a damaged one and a path to write.
int main(int count, char** words) {
  if (count != 4) return 2;
  const auto [table, summary] = cleave::read({words[1]}, cleave::Options().set("limit", "3"));
  std::printf("read %ld rows of %d columns\n", table->num_rows(), table->num_columns());
  std::printf("wrote %lu rows\n", cleave::write(*cleave::scan({words[1]}), words[3]).counts.loaded);
  try {
    cleave::convert({words[2]}, words[3]);
  } catch (const cleave::Error& error) {
    std::printf("failed at line %lu\n", error.place().line);
  }
  return 0;
}
