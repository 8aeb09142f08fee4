package cleave.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.execution.vectorized.ColumnVectorUtils;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.unsafe.types.UTF8String;

/** One input, and the values that all of its rows share. */
final class SourceFile implements Serializable {
  /** The hidden column of Spark's file sources. */
  static final MetadataColumn METADATA = new MetadataColumn() {
    @Override
    public String name() {
      return "_metadata";
    }

    @Override
    public DataType dataType() {
      return new StructType()
          .add("file_path", DataTypes.StringType)
          .add("file_name", DataTypes.StringType)
          .add("file_size", DataTypes.LongType);
    }
  };

  static final StructField METADATA_FIELD =
      DataTypes.createStructField(METADATA.name(), METADATA.dataType(), true);

  /** As the library spells it, which need not be UTF-8. */
  final byte[] name;

  final long size;
  final InternalRow folders;

  SourceFile(byte[] name, long size, InternalRow folders) {
    this.name = name;
    this.size = size;
    this.folders = folders;
  }

  String uri() {
    String text = new String(name, UTF_8);
    return text.startsWith("/") ? "file://" + new Path(text).toUri() : text;
  }

  ColumnVector folderColumn(int at, DataType type, int rows) {
    ConstantColumnVector vector = new ConstantColumnVector(rows, type);
    if (folders.isNullAt(at)) {
      vector.setNull();
    } else {
      ColumnVectorUtils.populate(vector, folders, at);
    }
    return vector;
  }

  ColumnVector metadataColumn(int rows) {
    String uri = uri();
    ConstantColumnVector bytes = new ConstantColumnVector(rows, DataTypes.LongType);
    bytes.setLong(size);
    ConstantColumnVector vector = new ConstantColumnVector(rows, METADATA.dataType());
    vector.setChild(0, text(uri, rows));
    vector.setChild(1, text(uri.substring(uri.lastIndexOf('/') + 1), rows));
    vector.setChild(2, bytes);
    return vector;
  }

  private static ConstantColumnVector text(String value, int rows) {
    ConstantColumnVector vector = new ConstantColumnVector(rows, DataTypes.StringType);
    vector.setUtf8String(UTF8String.fromString(value));
    return vector;
  }
}
