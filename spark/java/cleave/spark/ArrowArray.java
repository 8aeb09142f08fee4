package cleave.spark;

import org.apache.spark.unsafe.Platform;

/** Reads a `struct ArrowArray` of Arrow's C data interface, whose members all take eight bytes. */
final class ArrowArray {
  private enum Member {
    LENGTH,
    NULL_COUNT,
    OFFSET,
    BUFFER_COUNT,
    CHILD_COUNT,
    BUFFERS,
    CHILDREN,
    DICTIONARY
  }

  private final long address;

  ArrowArray(long address) {
    this.address = address;
  }

  int length() {
    return (int) get(Member.LENGTH);
  }

  int nullCount() {
    return (int) get(Member.NULL_COUNT);
  }

  long offset() {
    return get(Member.OFFSET);
  }

  /** The buffer's address, or 0 if there is no such buffer. */
  long buffer(int at) {
    return at < get(Member.BUFFER_COUNT) ? word(get(Member.BUFFERS), at) : 0;
  }

  ArrowArray child(int at) {
    return new ArrowArray(word(get(Member.CHILDREN), at));
  }

  /** Null unless the values are indices. */
  ArrowArray dictionary() {
    return get(Member.DICTIONARY) == 0 ? null : new ArrowArray(get(Member.DICTIONARY));
  }

  private long get(Member member) {
    return word(address, member.ordinal());
  }

  private static long word(long base, int at) {
    return Platform.getLong(null, base + 8L * at);
  }
}
