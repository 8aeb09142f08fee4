import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.DriverFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.session.SessionState;

/** Hive 4's embedded driver, which opens no port. */
public class Main extends Shell {
  private final HiveConf settings = new HiveConf();

  @Override
  List<String> rows(String statement) throws Exception {
    if (SessionState.get() == null)
      SessionState.start(settings);
    List<String> rows = new ArrayList<>();
    if (statement.startsWith("SET ")) {
      String[] pair = statement.substring("SET ".length()).split("=", 2);
      settings.set(pair[0], pair[1]);
      return rows;
    }
    try (IDriver driver = DriverFactory.newDriver(settings)) {
      driver.run(statement);
      while (driver.getResults(rows)) {
      }
      return rows;
    }
  }

  public static void main(String[] arguments) throws Exception {
    new Main().serve(arguments[0]);
  }
}
