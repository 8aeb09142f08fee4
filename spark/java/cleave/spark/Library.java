package cleave.spark;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkEnv;

/** Finds and loads the C++ library, on the driver and on executors. */
final class Library {
  private static final String NAME = "libcleave_spark.so";
  private static final String FOLDER_SETTING = "spark.cleave.libraryFolder";
  private static final String SHIPPED_FOLDER = "cleave-native/lib";
  private static boolean isLoaded;

  private Library() {}

  static synchronized void load() {
    if (isLoaded)
      return;
    List<File> folders = folders();
    for (File folder : folders) {
      File library = new File(folder, NAME);
      if (!library.exists())
        continue;
      loadFrom(library.getAbsolutePath());
      isLoaded = true;
      return;
    }
    throw new CleaveException(String.format(
        "%s is in none of %s. Install cleave on every host and set %s, or ship it with "
            + "cleave.spark.configure(builder, ship=True).",
        NAME, folders, FOLDER_SETTING));
  }

  private static List<File> folders() {
    List<File> folders = new ArrayList<>();
    // Archives are unpacked in the working directory, and only an executor's is Spark's own.
    if (!SparkEnv.get().executorId().equals("driver") || System.getenv("CONTAINER_ID") != null) {
      folders.add(new File(SHIPPED_FOLDER));
    }
    String configured = SparkEnv.get().conf().get(FOLDER_SETTING, "");
    if (!configured.isEmpty())
      folders.add(new File(configured));
    try {
      File jar =
          new File(Library.class.getProtectionDomain().getCodeSource().getLocation().toURI());
      folders.add(jar.getParentFile());
    } catch (URISyntaxException | IllegalArgumentException notAFile) {
      return folders;
    }
    return folders;
  }

  // Spark can give each session a class loader, and the JVM binds a library's file to only one.
  private static void loadFrom(String path) {
    try {
      System.load(path);
    } catch (UnsatisfiedLinkError error) {
      if (!String.valueOf(error.getMessage()).contains("another classloader"))
        throw error;
      try {
        Path copy = Files.createTempDirectory("cleave").resolve(NAME);
        Files.copy(Path.of(path), copy, StandardCopyOption.COPY_ATTRIBUTES);
        System.load(copy.toString());
        Files.delete(copy);
        Files.delete(copy.getParent());
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
    }
  }
}
