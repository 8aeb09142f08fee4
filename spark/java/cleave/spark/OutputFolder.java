package cleave.spark;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;

/** The folder that a job saves to. It does not change until every task has succeeded. */
final class OutputFolder implements Closeable {
  /** A hidden sibling, which closing removes. */
  final Path staging;

  private final FileSystem system;
  private final Path target;
  private int displaced;
  private boolean holdsOnlyCopy;

  OutputFolder(String location, String jobId, Configuration hadoop) throws IOException {
    Path path = new Path(location);
    FileSystem found = path.getFileSystem(hadoop);
    system = found instanceof LocalFileSystem ? ((LocalFileSystem) found).getRaw() : found;
    target = system.makeQualified(path);
    if (target.isRoot())
      throw new IllegalArgumentException("save to a folder below " + target);
    staging = new Path(target.getParent(), ".cleave-" + jobId);
  }

  boolean exists() throws IOException {
    return system.exists(target);
  }

  void append(List<WriteTask.Written> files) throws IOException {
    gather(files, target);
    markComplete(target);
  }

  void replace(List<WriteTask.Written> files) throws IOException {
    Path fresh = new Path(staging, "new");
    gather(files, fresh);
    markComplete(fresh);
    swap(fresh, target);
  }

  void replacePartitions(List<WriteTask.Written> files) throws IOException {
    Path fresh = new Path(staging, "new");
    gather(files, fresh);
    Set<String> partitions = new TreeSet<>();
    for (WriteTask.Written file : files) partitions.add(new Path(file.path).getParent().toString());
    for (String partition : partitions)
      swap(new Path(fresh, partition), new Path(target, partition));
    markComplete(target);
  }

  @Override
  public void close() throws IOException {
    if (!holdsOnlyCopy)
      system.delete(staging, true);
  }

  private void gather(List<WriteTask.Written> files, Path folder) throws IOException {
    for (WriteTask.Written file : files) {
      move(new Path(new Path(staging, file.attempt), file.path), new Path(folder, file.path));
    }
  }

  private void markComplete(Path folder) throws IOException {
    system.create(new Path(folder, "_SUCCESS")).close();
  }

  private void swap(Path fresh, Path place) throws IOException {
    if (!system.exists(place)) {
      move(fresh, place);
      return;
    }
    Path old = new Path(staging, "old-" + displaced++);
    holdsOnlyCopy = true;
    move(place, old);
    try {
      move(fresh, place);
    } catch (IOException failure) {
      holdsOnlyCopy = system.exists(place) || !system.rename(old, place);
      throw failure;
    }
    holdsOnlyCopy = false;
  }

  private void move(Path from, Path to) throws IOException {
    if (!system.exists(to.getParent()))
      system.mkdirs(to.getParent());
    if (!system.rename(from, to))
      throw new IOException("cannot move " + from + " to " + to);
  }
}
