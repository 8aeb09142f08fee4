package cleave.spark;

import java.util.Arrays;
import java.util.Objects;
import java.util.OptionalLong;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.types.StructType;

/** Some columns of a plan, with one task for each split. */
final class CleaveScan implements Batch, SupportsReportStatistics, Statistics {
  private final Plan plan;
  private final StructType wanted;

  CleaveScan(Plan plan, StructType wanted) {
    this.plan = plan;
    this.wanted = wanted;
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
  public InputPartition[] planInputPartitions() {
    return Arrays.stream(plan.splits).map(SplitReader.Split::new).toArray(InputPartition[] ::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    int[] columns = Arrays.stream(wanted.fieldNames()).mapToInt(plan::placeOf).toArray();
    return new SplitReader.Factory(plan.request, wanted, columns, plan.width);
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
    return OptionalLong.of(plan.inputBytes);
  }

  @Override
  public OptionalLong numRows() {
    return OptionalLong.empty();
  }

  // Spark reuses the result of a scan that equals another.
  @Override
  public boolean equals(Object other) {
    return other instanceof CleaveScan && ((CleaveScan) other).plan == plan
        && ((CleaveScan) other).wanted.equals(wanted);
  }

  @Override
  public int hashCode() {
    return Objects.hash(plan, wanted);
  }
}
