package cleave.spark;

import java.util.Arrays;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsPushDownFilters;
import org.apache.spark.sql.connector.read.SupportsPushDownLimit;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Some columns and files of a plan, with one task for each split. */
final class CleaveScan implements Batch, SupportsReportStatistics, Statistics {
  /** Filters and the limit only let the scan skip work. Spark still applies them. */
  static final class Builder
      implements SupportsPushDownRequiredColumns, SupportsPushDownFilters, SupportsPushDownLimit {
    private final CleaveTable table;
    private StructType wanted;
    private Filter[] filters = new Filter[0];
    private int limit;

    Builder(CleaveTable table) {
      this.table = table;
      wanted = table.schema();
    }

    // Spark may ask for only some members of a struct, but the whole struct is read.
    @Override
    public void pruneColumns(StructType required) {
      StructType all = table.schema();
      wanted = new StructType(Arrays.stream(required.fieldNames())
              .map(name
                  -> all.getFieldIndex(name).isDefined() ? all.apply(name)
                                                         : SourceFile.METADATA_FIELD)
              .toArray(StructField[] ::new));
    }

    @Override
    public Filter[] pushFilters(Filter[] given) {
      filters = given;
      return given;
    }

    @Override
    public Filter[] pushedFilters() {
      return new Filter[0];
    }

    @Override
    public boolean pushLimit(int rows) {
      limit = rows;
      return true;
    }

    @Override
    public Scan build() {
      return new CleaveScan(table, wanted, filters, limit);
    }
  }

  /**
   * What a scan reads. `columns` tell a {@link SplitReader} where each wanted column comes from.
   */
  static final class Work {
    final Plan plan;
    final Set<SourceFile> files;
    final SplitReader.Factory readers;

    Work(Plan plan, SourceFile[] files, StructType wanted, int[] columns) {
      this.plan = plan;
      this.files = Set.of(files);
      readers = new SplitReader.Factory(plan.request, wanted, columns, plan.width);
    }
  }

  private final CleaveTable table;
  private final StructType wanted;
  private final Filter[] filters;
  private final int limit;
  private Work work;
  private volatile boolean isStream;

  private CleaveScan(CleaveTable table, StructType wanted, Filter[] filters, int limit) {
    this.table = table;
    this.wanted = wanted;
    this.filters = filters;
    this.limit = limit;
  }

  // Spark builds a scan for a stream too, which must not plan all files.
  private synchronized Work work() {
    if (work == null)
      work = table.scan(wanted, filters, limit);
    return work;
  }

  @Override
  public StructType readSchema() {
    return wanted;
  }

  @Override
  public String description() {
    return "cleave " + wanted.catalogString();
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public MicroBatchStream toMicroBatchStream(String checkpoint) {
    isStream = true;
    return table.stream(wanted, checkpoint);
  }

  @Override
  public InputPartition[] planInputPartitions() {
    Set<SourceFile> files = work().files;
    return work()
        .plan.splits.stream()
        .filter(split -> Arrays.stream(split.files).anyMatch(files::contains))
        .toArray(InputPartition[] ::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return work().readers;
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return Metrics.all();
  }

  @Override
  public Statistics estimateStatistics() {
    return this;
  }

  @Override
  public OptionalLong sizeInBytes() {
    if (isStream)
      return OptionalLong.empty();
    return OptionalLong.of(work().files.stream().mapToLong(file -> file.size).sum());
  }

  @Override
  public OptionalLong numRows() {
    return OptionalLong.empty();
  }

  // Spark reuses the result of a scan that equals another.
  @Override
  public boolean equals(Object other) {
    if (!(other instanceof CleaveScan))
      return false;
    CleaveScan scan = (CleaveScan) other;
    if (scan == this || isStream || scan.isStream || scan.table != table
        || !scan.wanted.equals(wanted))
      return scan == this;
    return scan.work().plan == work().plan && scan.work().files.equals(work().files);
  }

  @Override
  public int hashCode() {
    return Objects.hash(table, wanted);
  }
}
