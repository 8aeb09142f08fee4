package cleave.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.ReadMaxFiles;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Follows an inbox, and reads each file once. See native/inbox.h for when a file is ready. */
final class InboxStream implements MicroBatchStream, SupportsTriggerAvailableNow {
  /** The number of a batch in the {@link BatchLog}. */
  private static final class Position extends Offset {
    final long batch;

    Position(long batch) {
      this.batch = batch;
    }

    @Override
    public String json() {
      return Long.toString(batch);
    }
  }

  /** Each batch has a plan of its own, so a split takes along what reads it. */
  private static final class Task implements InputPartition {
    final SplitReader.Factory readers;
    final SplitReader.Split split;

    Task(SplitReader.Factory readers, SplitReader.Split split) {
      this.readers = readers;
      this.split = split;
    }
  }

  private static final class Readers implements PartitionReaderFactory {
    @Override
    public boolean supportColumnarReads(InputPartition task) {
      return true;
    }

    @Override
    public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition task) {
      return ((Task) task).readers.createColumnarReader(((Task) task).split);
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition task) {
      return ((Task) task).readers.createReader(((Task) task).split);
    }
  }

  private final CleaveTable table;
  private final StructType wanted;
  private final String glob;
  private final Surveys surveys;
  private final BatchLog log;
  private final int mostFiles;
  private long inbox;
  /** With Trigger.AvailableNow, the names of the files that were ready at the start. */
  private Set<ByteBuffer> available;

  private List<Long> plannedRange;
  private InputPartition[] planned;

  InboxStream(SparkSession spark, Map<String, String> options, CleaveTable table, StructType wanted,
      String checkpoint) {
    // Hadoop would expand the braces once, and so miss every later file.
    if (options.getOrDefault("path", "").contains("{")) {
      throw new IllegalArgumentException("a stream's path cannot have {a,b}. Give the folder, and "
          + "put the pattern in pathGlobFilter");
    }
    this.table = table;
    // Spark does not tell a stream whether a query uses _metadata, and ignores a surplus column.
    boolean hasMetadata = wanted.getFieldIndex(SourceFile.METADATA.name()).isDefined();
    this.wanted = hasMetadata ? wanted : wanted.add(SourceFile.METADATA_FIELD);
    glob = options.get("pathGlobFilter");
    surveys = Surveys.forListing(spark);
    Library.load();
    inbox = Native.openInbox(Request.forReading(spark, options, new StructType()));
    mostFiles = Native.mostFiles(inbox);
    try {
      log = new BatchLog(checkpoint, spark.sessionState().newHadoopConf(),
          batch -> Native.noteTaken(inbox, batch));
    } catch (RuntimeException failure) {
      Native.closeInbox(inbox);
      throw failure;
    }
  }

  @Override
  public Offset initialOffset() {
    return new Position(-1);
  }

  @Override
  public Offset deserializeOffset(String json) {
    return new Position(Long.parseLong(json));
  }

  @Override
  public ReadLimit getDefaultReadLimit() {
    return mostFiles > 0 ? ReadLimit.maxFiles(mostFiles) : ReadLimit.allAvailable();
  }

  @Override
  public synchronized void prepareForTriggerAvailableNow() {
    available = readyFiles(true).map(file -> ByteBuffer.wrap(file[0])).collect(Collectors.toSet());
  }

  @Override
  public Offset latestOffset() {
    throw new UnsupportedOperationException("Spark gives a start and a limit");
  }

  @Override
  public synchronized Offset latestOffset(Offset start, ReadLimit limit) {
    long done = ((Position) start).batch;
    if (done > log.last()) {
      throw new CleaveException(
          "the checkpoint has lost its folder `sources`, which says what files were read");
    }
    // Otherwise a batch was logged, but the query stopped before Spark took note of it.
    if (done == log.last()) {
      byte[][] batch =
          readyFiles(false)
              .filter(file -> available == null || available.contains(ByteBuffer.wrap(file[0])))
              .limit(limit instanceof ReadMaxFiles ? ((ReadMaxFiles) limit).maxFiles()
                                                   : Long.MAX_VALUE)
              .flatMap(file -> Stream.of(file[0], file[1]))
              .toArray(byte[][] ::new);
      if (batch.length > 0) {
        log.add(batch);
        Native.noteTaken(inbox, batch);
      }
    }
    return log.last() < 0 ? null : new Position(log.last());
  }

  private Stream<byte[][]> readyFiles(boolean waits) {
    if (inbox == 0)
      throw new IllegalStateException("the stream has stopped");
    byte[][][] files = Listing.matching(glob, Native.look(inbox, surveys, waits));
    for (byte[][] file : files) {
      if (file[2].length > 0)
        throw new CleaveException(new String(file[2], UTF_8));
    }
    return Arrays.stream(files);
  }

  // Spark asks several times for each batch.
  @Override
  public synchronized InputPartition[] planInputPartitions(Offset start, Offset end) {
    long first = ((Position) start).batch + 1;
    long last = ((Position) end).batch;
    if (List.of(first, last).equals(plannedRange))
      return planned;
    List<Task> tasks = new ArrayList<>();
    for (long batch = first; batch <= last; batch++) {
      CleaveScan.Work work = table.scanBatch(wanted, log.batch(batch), log.spellings());
      if (work.plan.spellings != null)
        log.keepSpellings(batch, work.plan.spellings);
      for (SplitReader.Split split : work.plan.splits) tasks.add(new Task(work.readers, split));
    }
    plannedRange = List.of(first, last);
    planned = tasks.toArray(new InputPartition[0]);
    return planned;
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new Readers();
  }

  @Override
  public void commit(Offset end) {}

  @Override
  public synchronized void stop() {
    Native.closeInbox(inbox);
    inbox = 0;
  }

  @Override
  public String toString() {
    return "cleave";
  }
}
