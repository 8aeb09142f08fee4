package cleave.spark;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Turns Spark's paths into cleave's: local paths that are absolute, and URLs. */
final class Locations {
  private Locations() {}

  /** A path without a scheme is on Hadoop's default file system, as everywhere in Spark. */
  static String resolve(String location, Configuration hadoop) {
    if (location.matches("(?s)(?!file:)[a-zA-Z][a-zA-Z0-9+.-]*://.*")) {
      if (location.matches("(?s)s3[an]?:.*"))
        refuseOtherEndpoint(location.split("/", -1)[2], hadoop);
      return location.replaceFirst("^s3[an]:", "s3:");
    }
    try {
      Path path = new Path(location);
      Path qualified = path.getFileSystem(hadoop).makeQualified(path);
      if (!qualified.toUri().getScheme().equals("file")) {
        return resolve(qualified.toString().replaceFirst(":/(?!/)", ":///"), hadoop);
      }
      String local = qualified.toUri().getPath();
      // Hadoop takes a percent sign as it stands, but a true URI has escapes.
      boolean isEscaped = location.matches("file:[\\w/.~-]*(%\\p{XDigit}{2}[\\w/.~-]*)+");
      return isEscaped && !new File(local).exists() ? URI.create(location).getPath() : local;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  // The library would look for a bucket of that name at Amazon.
  private static void refuseOtherEndpoint(String bucket, Configuration hadoop) {
    String endpoint =
        hadoop.get("fs.s3a.bucket." + bucket + ".endpoint", hadoop.get("fs.s3a.endpoint", ""));
    if (endpoint.isEmpty() || endpoint.contains(".amazonaws.com")
        || System.getenv("AWS_ENDPOINT_URL") != null
        || System.getenv("AWS_ENDPOINT_URL_S3") != null)
      return;
    throw new IllegalArgumentException("cleave does not use fs.s3a.endpoint. Set AWS_ENDPOINT_URL "
        + "and the keys for the driver, and through spark.executorEnv for the executors.");
  }

  /** Where INSERT writes for a table at `location`, which is null if the table has several. */
  static Path insertFolder(String location, Configuration hadoop) {
    try {
      if (location != null) {
        String resolved = resolve(location, hadoop);
        Path path = new Path(resolved.startsWith("/") ? "file:" + resolved : location);
        FileSystem files = path.getFileSystem(hadoop);
        if (files.exists(path) ? files.isDirectory(path) : !location.matches("(?s).*[*?\\[{].*"))
          return path;
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    throw new IllegalArgumentException("INSERT needs a table whose path is one folder");
  }

  static boolean hasPartitionFolders(Path folder, Configuration hadoop) {
    try {
      FileSystem files = folder.getFileSystem(hadoop);
      return files.exists(folder)
          && Arrays.stream(files.listStatus(folder))
                 .anyMatch(entry -> entry.isDirectory() && entry.getPath().getName().contains("="));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Only Hadoop knows {a,b} in a glob. The library expands the rest. */
  static List<String> expand(String location, Configuration hadoop) {
    String resolved = resolve(location, hadoop);
    if (!location.contains("{") || new File(resolved).exists())
      return List.of(resolved);
    try {
      Path glob = new Path(location);
      FileStatus[] matches = glob.getFileSystem(hadoop).globStatus(glob);
      if (matches == null || matches.length == 0)
        return List.of(resolved);
      List<String> found = new ArrayList<>();
      for (FileStatus match : matches) found.add(resolve(match.getPath().toString(), hadoop));
      return found;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
