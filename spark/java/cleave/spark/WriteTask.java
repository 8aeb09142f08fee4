package cleave.spark;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.arrow.ArrowWriter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.ArrowUtils;
import org.apache.spark.util.SerializableConfiguration;

/** Writes one partition's rows. Each attempt has a folder of its own under the staging folder. */
final class WriteTask implements FlatMapFunction<Iterator<InternalRow>, WriteTask.Written> {
  private static final int BATCH_BYTES = 1 << 20;
  private static final int GUESSED_ROW_BYTES = 1 << 10;

  /** A file at `path` within the folder `attempt`. */
  static final class Written implements Serializable {
    final String attempt;
    final String path;

    Written(String attempt, String path) {
      this.attempt = attempt;
      this.path = path;
    }
  }

  private final byte[][] request;
  private final StructType schema;
  private final String[] partitionBy;
  private final String staging;
  private final String jobId;
  private final SerializableConfiguration hadoop;

  WriteTask(byte[][] request, StructType schema, String[] partitionBy, Path staging, String jobId,
      SerializableConfiguration hadoop) {
    this.request = request;
    this.schema = schema;
    this.partitionBy = partitionBy;
    this.staging = staging.toString();
    this.jobId = jobId;
    this.hadoop = hadoop;
  }

  @Override
  public Iterator<Written> call(Iterator<InternalRow> rows) throws IOException {
    TaskContext task = TaskContext.get();
    List<Written> files = new ArrayList<>();
    // The first partition's file keeps the header of a table without rows.
    if (!rows.hasNext() && task.partitionId() > 0)
      return files.iterator();
    String attempt = "attempt-" + task.taskAttemptId();
    String stem = String.format("part-%05d-%s", task.partitionId(), jobId);
    Path folder = new Path(staging, attempt);
    boolean isLocal = folder.toUri().getScheme().equals("file");
    String[] paths =
        isLocal ? write(rows, folder.toUri().getPath(), stem) : upload(rows, folder, stem);
    for (String path : paths) files.add(new Written(attempt, path));
    return files.iterator();
  }

  private String[] upload(Iterator<InternalRow> rows, Path folder, String stem) throws IOException {
    java.io.File scratch = Files.createTempDirectory("cleave").toFile();
    try {
      String[] paths = write(rows, scratch.getPath(), stem);
      FileSystem files = folder.getFileSystem(hadoop.value());
      FileUtil.copy(scratch, files, folder, false, hadoop.value());
      return paths;
    } finally {
      FileUtil.fullyDelete(scratch);
    }
  }

  private String[] write(Iterator<InternalRow> rows, String folder, String stem)
      throws IOException {
    Library.load();
    byte[][] names = Native.encode(folder, stem);
    long writer = Native.openWriter(request, names[0], names[1], Native.encode(partitionBy));
    try (BufferAllocator memory = new RootAllocator();
        VectorSchemaRoot batch =
            VectorSchemaRoot.create(ArrowUtils.toArrowSchema(schema, "UTC", true, false), memory)) {
      ArrowWriter columns = ArrowWriter.create(batch);
      do {
        fill(columns, rows);
        Native.write(writer, serialize(batch));
        columns.reset();
      } while (rows.hasNext());
      return Native.decode(Native.finishWriter(writer));
    } finally {
      Native.closeWriter(writer);
    }
  }

  private static void fill(ArrowWriter columns, Iterator<InternalRow> rows) {
    long bytes = 0;
    while (bytes < BATCH_BYTES && rows.hasNext()) {
      InternalRow row = rows.next();
      columns.write(row);
      bytes += row instanceof UnsafeRow ? ((UnsafeRow) row).getSizeInBytes() : GUESSED_ROW_BYTES;
    }
    columns.finish();
  }

  private static byte[] serialize(VectorSchemaRoot batch) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ArrowStreamWriter stream = new ArrowStreamWriter(batch, null, bytes)) {
      stream.writeBatch();
    }
    return bytes.toByteArray();
  }
}
