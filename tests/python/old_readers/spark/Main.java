import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

public class Main extends Shell {
  @Override
  List<String> rows(String statement) {
    SparkSession session = SparkSession.builder().enableHiveSupport().getOrCreate();
    List<String> rows = new ArrayList<>();
    for (Row row : session.sql(statement).collectAsList()) rows.add(row.mkString("\t"));
    return rows;
  }

  public static void main(String[] arguments) throws Exception {
    new Main().serve(arguments[0]);
  }
}
