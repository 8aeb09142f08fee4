package cleave.spark;

import java.util.Arrays;
import java.util.Map;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.PrunedScan;
import org.apache.spark.sql.types.StructType;

/** A {@link CleaveTable} for Spark's first source API. */
final class CleaveRelation extends BaseRelation implements PrunedScan {
  private final SQLContext context;
  private final Map<String, String> options;
  private final StructType schema;

  CleaveRelation(SQLContext context, Map<String, String> options, StructType schema) {
    this.context = context;
    this.options = options;
    this.schema = schema;
  }

  static Column column(String name) {
    return functions.col("`" + name.replace("`", "``") + "`");
  }

  @Override
  public SQLContext sqlContext() {
    return context;
  }

  @Override
  public StructType schema() {
    return schema;
  }

  @Override
  public RDD<Row> buildScan(String[] names) {
    Column[] columns = Arrays.stream(names).map(CleaveRelation::column).toArray(Column[] ::new);
    return context.read()
        .format("cleave")
        .schema(schema)
        .options(options)
        .load()
        .select(columns)
        .rdd();
  }
}
