import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Makes files and their folders with Hadoop's own client. Takes pairs of a umask and a URL, and
 * passes over a pair whose umask Hadoop refuses.
 */
public class Client {
  public static void main(String[] arguments) throws Exception {
    for (int at = 0; at < arguments.length; at += 2) {
      Configuration settings = new Configuration();
      settings.set("fs.permissions.umask-mode", arguments[at]);
      Path file = new Path(arguments[at + 1]);
      try (FileSystem system =
               FileSystem.newInstance(URI.create(arguments[at + 1]), settings, "tester")) {
        system.mkdirs(file.getParent());
        system.create(file).close();
      } catch (IllegalArgumentException refusal) {
        System.out.println(arguments[at]);
      }
    }
  }
}
