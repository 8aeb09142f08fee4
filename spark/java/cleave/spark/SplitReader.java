package cleave.spark;

import java.util.Arrays;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Hands the batches of one split to Spark, without copying them. */
final class SplitReader implements PartitionReader<ColumnarBatch> {
  /** A column is an index into the plan, or one of these. Later folders are -3, -4 and so on. */
  static final int METADATA = -1;

  static final int FIRST_FOLDER = -2;

  static final class Split implements InputPartition {
    final SourceFile[] files;
    private final byte[] bytes;

    Split(byte[] bytes, SourceFile[] files) {
      this.bytes = bytes;
      this.files = files;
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
      int[] planned = Arrays.stream(columns).filter(place -> place >= 0).toArray();
      long reader = Native.openReader(request, ((Split) split).bytes, planned, width);
      return new SplitReader(reader, ((Split) split).files, schema.fields(), columns);
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition split) {
      throw new UnsupportedOperationException("cleave reads columns, not rows");
    }
  }

  private final SourceFile[] files;
  private final StructField[] fields;
  private final int[] columns;
  private final CustomTaskMetric[] metrics = new CustomTaskMetric[Metrics.all().length];
  private long reader;
  private Thread consumer;
  private SourceFile file;
  private ColumnarBatch batch;

  private SplitReader(long reader, SourceFile[] files, StructField[] fields, int[] columns) {
    this.reader = reader;
    this.files = files;
    this.fields = fields;
    this.columns = columns;
    takeCounts();
  }

  @Override
  public synchronized boolean next() {
    consumer = Thread.currentThread();
    long address = reader == 0 ? 0 : Native.nextBatch(reader);
    if (address == 0) {
      if (reader != 0)
        takeCounts();
      return false;
    }
    SourceFile current = files[Native.file(reader)];
    if (current != file)
      InputFileBlockHolder.set(current.uri(), 0, current.size);
    file = current;
    ArrowArray array = new ArrowArray(address);
    ColumnVector[] vectors = new ColumnVector[fields.length];
    int read = 0;
    for (int at = 0; at < vectors.length; at++) {
      DataType type = fields[at].dataType();
      if (columns[at] >= 0) {
        vectors[at] = new NativeVector(fields[at].name(), type, array.child(read++));
      } else if (columns[at] == METADATA) {
        vectors[at] = file.metadataColumn(array.length());
      } else {
        vectors[at] = file.folderColumn(FIRST_FOLDER - columns[at], type, array.length());
      }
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
    long closed = reader;
    reader = 0;
    if (closed == 0)
      return;
    InputFileBlockHolder.unset();
    if (consumer == null || consumer == Thread.currentThread()) {
      Native.closeReader(closed);
      return;
    }
    // Spark 3.5 feeds a Python function from a thread that may still be reading the last batch.
    Thread closer = new Thread(() -> {
      try {
        consumer.join();
        Native.closeReader(closed);
      } catch (InterruptedException shutdown) {
        Thread.currentThread().interrupt();
      }
    });
    closer.setDaemon(true);
    closer.start();
  }

  private void takeCounts() {
    Metrics.Count[] all = Metrics.all();
    for (int at = 0; at < all.length; at++) metrics[at] = all[at].of(Native.count(reader, at));
  }
}
