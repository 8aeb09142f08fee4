package cleave.spark;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** An Arrow array in the library's memory. Like Spark's own vectors, it lasts for one batch. */
final class NativeVector extends ColumnVector {
  private final String name;
  private final int nullCount;
  private final long offset;
  private final long validity;
  private final long values;
  private final long bytes;
  private final NativeVector dictionary;
  private final NativeVector[] children;

  NativeVector(String name, DataType type, ArrowArray array) {
    this(name, type, array, 0);
  }

  /** The members of a struct start where the struct does, at `outerOffset`. */
  private NativeVector(String name, DataType type, ArrowArray array, long outerOffset) {
    super(type);
    this.name = name;
    nullCount = array.nullCount();
    offset = outerOffset + array.offset();
    validity = nullCount == 0 ? 0 : array.buffer(0);
    values = array.buffer(1);
    bytes = array.buffer(2);
    dictionary =
        array.dictionary() == null ? null : new NativeVector(name, type, array.dictionary());
    if (type instanceof ArrayType) {
      DataType item = ((ArrayType) type).elementType();
      children = new NativeVector[] {new NativeVector(name, item, array.child(0))};
    } else if (type instanceof MapType) {
      ArrowArray entries = array.child(0);
      children =
          new NativeVector[] {new NativeVector(name, ((MapType) type).keyType(), entries.child(0)),
              new NativeVector(name, ((MapType) type).valueType(), entries.child(1))};
    } else if (type instanceof StructType) {
      StructField[] members = ((StructType) type).fields();
      children = new NativeVector[members.length];
      for (int at = 0; at < members.length; at++) {
        children[at] = new NativeVector(name, members[at].dataType(), array.child(at), offset);
      }
    } else {
      children = null;
    }
  }

  @Override
  public void close() {}

  @Override
  public boolean hasNull() {
    return nullCount > 0;
  }

  @Override
  public int numNulls() {
    return nullCount;
  }

  @Override
  public boolean isNullAt(int row) {
    return validity != 0 && !bit(validity, row);
  }

  @Override
  public boolean getBoolean(int row) {
    return bit(values, row);
  }

  @Override
  public byte getByte(int row) {
    return (byte) narrowed(row, (byte) getInt(row));
  }

  @Override
  public short getShort(int row) {
    return (short) narrowed(row, (short) getInt(row));
  }

  @Override
  public int getInt(int row) {
    return Platform.getInt(null, values + 4 * (offset + row));
  }

  @Override
  public long getLong(int row) {
    return Platform.getLong(null, values + 8 * (offset + row));
  }

  @Override
  public float getFloat(int row) {
    return Float.intBitsToFloat(getInt(row));
  }

  @Override
  public double getDouble(int row) {
    return Double.longBitsToDouble(getLong(row));
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    if (isNullAt(row))
      return null;
    long address = values + 16 * (offset + row);
    long low = Platform.getLong(null, address);
    if (precision <= Decimal.MAX_LONG_DIGITS())
      return Decimal.createUnsafe(low, precision, scale);
    long high = Platform.getLong(null, address + 8);
    BigInteger digits = new BigInteger(ByteBuffer.allocate(16).putLong(high).putLong(low).array());
    return Decimal.apply(new BigDecimal(digits, scale), precision, scale);
  }

  @Override
  public UTF8String getUTF8String(int row) {
    if (isNullAt(row))
      return null;
    if (dictionary != null)
      return dictionary.getUTF8String(getInt(row));
    return UTF8String.fromAddress(null, bytes + getInt(row), size(row));
  }

  @Override
  public byte[] getBinary(int row) {
    return isNullAt(row) ? null : getUTF8String(row).getBytes();
  }

  @Override
  public ColumnarArray getArray(int row) {
    return isNullAt(row) ? null : new ColumnarArray(children[0], getInt(row), size(row));
  }

  @Override
  public ColumnarMap getMap(int row) {
    return isNullAt(row) ? null : new ColumnarMap(children[0], children[1], getInt(row), size(row));
  }

  @Override
  public ColumnVector getChild(int at) {
    return children[at];
  }

  private int size(int row) {
    return getInt(row + 1) - getInt(row);
  }

  private boolean bit(long bitmap, int row) {
    long at = offset + row;
    return (Platform.getByte(null, bitmap + (at >> 3)) >> (at & 7) & 1) != 0;
  }

  // The library has no integers narrower than int.
  private int narrowed(int row, int narrow) {
    if (narrow == getInt(row) || isNullAt(row))
      return narrow;
    throw new CleaveException(
        String.format("column '%s' is declared %s, which cannot hold %d; declare it as int", name,
            type.catalogString(), getInt(row)));
  }
}
