package cleave.spark;

import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** The counts that a scan shows. Spark makes each by reflection, so each needs a public class. */
public final class Metrics {
  private Metrics() {}

  static Count[] all() {
    return new Count[] {new Rejected(), new Repaired(), new Skipped()};
  }

  /** A sum over tasks. */
  public abstract static class Count extends CustomSumMetric {
    private final String name;
    private final String description;

    Count(String name, String description) {
      this.name = name;
      this.description = description;
    }

    @Override
    public String name() {
      return name;
    }

    @Override
    public String description() {
      return description;
    }

    CustomTaskMetric of(long count) {
      return new CustomTaskMetric() {
        @Override
        public String name() {
          return name;
        }

        @Override
        public long value() {
          return count;
        }
      };
    }
  }

  public static final class Rejected extends Count {
    public Rejected() {
      super("rejectedRecords", "rejected records");
    }
  }

  public static final class Repaired extends Count {
    public Repaired() {
      super("repairedRecords", "repaired records");
    }
  }

  public static final class Skipped extends Count {
    public Skipped() {
      super("skippedLines", "skipped lines");
    }
  }
}
