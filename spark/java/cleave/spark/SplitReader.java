package cleave.spark;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Hands the batches of one split to Spark, without copying them. */
final class SplitReader implements PartitionReader<ColumnarBatch> {
  static final class Split implements InputPartition {
    private final byte[] bytes;

    Split(byte[] bytes) {
      this.bytes = bytes;
    }
  }

  static final class Factory implements PartitionReaderFactory {
    private final byte[][] request;
    private final StructType schema;
    private final int[] columns;
    private final int width;

    Factory(byte[][] request, StructType schema, int[] columns, int width) {
      this.request = request;
      this.schema = schema;
      this.columns = columns;
      this.width = width;
    }

    @Override
    public boolean supportColumnarReads(InputPartition split) {
      return true;
    }

    @Override
    public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition split) {
      Library.load();
      long reader = Native.openReader(request, ((Split) split).bytes, columns, width);
      return new SplitReader(reader, schema.fields());
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition split) {
      throw new UnsupportedOperationException("cleave reads columns, not rows");
    }
  }

  private final StructField[] fields;
  private final CustomTaskMetric[] metrics = new CustomTaskMetric[Metrics.all().length];
  private long reader;
  private ColumnarBatch batch;

  private SplitReader(long reader, StructField[] fields) {
    this.reader = reader;
    this.fields = fields;
    takeCounts();
  }

  @Override
  public synchronized boolean next() {
    long address = reader == 0 ? 0 : Native.nextBatch(reader);
    if (address == 0) {
      if (reader != 0)
        takeCounts();
      return false;
    }
    ArrowArray array = new ArrowArray(address);
    ColumnVector[] vectors = new ColumnVector[fields.length];
    for (int at = 0; at < vectors.length; at++) {
      vectors[at] = new NativeVector(fields[at].name(), fields[at].dataType(), array.child(at));
    }
    batch = new ColumnarBatch(vectors, array.length());
    return true;
  }

  @Override
  public ColumnarBatch get() {
    return batch;
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    return metrics;
  }

  @Override
  public synchronized void close() {
    if (reader != 0)
      Native.closeReader(reader);
    reader = 0;
  }

  private void takeCounts() {
    Metrics.Count[] all = Metrics.all();
    for (int at = 0; at < all.length; at++) metrics[at] = all[at].of(Native.count(reader, at));
  }
}
