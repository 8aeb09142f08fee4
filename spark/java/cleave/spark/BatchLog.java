package cleave.spark;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * What a stream keeps in its checkpoint, so that an offset need only be a batch's number.
 *
 * <pre>
 * batch-N       the name and version of each file of batch N
 * batches-N     the same for the hundred batches from N on, in place of their own files
 * spellings-N   the decimal marks and date orders that were settled after batch N, if they changed
 * </pre>
 *
 * Each file appears whole and never changes. It holds FORMAT and then a list of lists of byte
 * strings, each preceded by its length. Checkpoints outlive releases, so that must stay readable.
 */
final class BatchLog {
  private static final int FORMAT = 1;
  private static final int FOLDED = 100;

  private final FileSystem files;
  private final Path folder;
  private long last = -1;
  private long lastSpellings = -1;
  private byte[][] spellings = new byte[0][];

  /** Hands each batch that the log has to `taken`, perhaps twice. */
  BatchLog(String checkpoint, Configuration hadoop, Consumer<byte[][]> taken) {
    folder = new Path(checkpoint);
    try {
      files = folder.getFileSystem(hadoop);
      files.mkdirs(folder);
      for (FileStatus file : files.listStatus(folder)) {
        String[] name = file.getPath().getName().split("-");
        if (name[0].equals("spellings")) {
          lastSpellings = Math.max(lastSpellings, Long.parseLong(name[1]));
        } else if (name[0].equals("batch") || name[0].equals("batches")) {
          List<byte[][]> batches = read(file.getPath());
          batches.forEach(taken);
          last = Math.max(last, Long.parseLong(name[1]) + batches.size() - 1);
        }
      }
      if (lastSpellings >= 0)
        spellings = read(path("spellings", lastSpellings)).get(0);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** The number of the last batch, or -1. */
  long last() {
    return last;
  }

  byte[][] batch(long number) {
    try {
      if (files.exists(path("batch", number)))
        return read(path("batch", number)).get(0);
      int place = (int) (number % FOLDED);
      return read(path("batches", number - place)).get(place);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  void add(byte[][] batch) {
    try {
      write(path("batch", last + 1), List.<byte[][]>of(batch));
      if (++last % FOLDED == 0 && last > 0)
        fold(last - FOLDED);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  byte[][] spellings() {
    return spellings;
  }

  /** A batch that is planned again has left its spellings already. */
  void keepSpellings(long batch, byte[][] settled) {
    if (batch <= lastSpellings || Arrays.deepEquals(settled, spellings))
      return;
    try {
      write(path("spellings", batch), List.<byte[][]>of(settled));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    lastSpellings = batch;
    spellings = settled;
  }

  private void fold(long first) throws IOException {
    List<byte[][]> batches = new ArrayList<>();
    for (int at = 0; at < FOLDED; at++) batches.add(batch(first + at));
    write(path("batches", first), batches);
    for (int at = 0; at < FOLDED; at++) files.delete(path("batch", first + at), false);
  }

  private Path path(String kind, long number) {
    return new Path(folder, kind + "-" + number);
  }

  private List<byte[][]> read(Path path) throws IOException {
    try (DataInputStream in = new DataInputStream(new BufferedInputStream(files.open(path)))) {
      if (in.readInt() != FORMAT)
        throw new CleaveException(path + " was not written by this version of cleave");
      List<byte[][]> lists = new ArrayList<>();
      for (int left = in.readInt(); left > 0; left--) {
        byte[][] words = new byte[in.readInt()][];
        for (int at = 0; at < words.length; at++) {
          words[at] = new byte[in.readInt()];
          in.readFully(words[at]);
        }
        lists.add(words);
      }
      return lists;
    }
  }

  private void write(Path path, List<byte[][]> lists) throws IOException {
    Path temporary = new Path(folder, "." + UUID.randomUUID() + ".tmp");
    try (DataOutputStream out =
             new DataOutputStream(new BufferedOutputStream(files.create(temporary)))) {
      out.writeInt(FORMAT);
      out.writeInt(lists.size());
      for (byte[][] words : lists) {
        out.writeInt(words.length);
        for (byte[] word : words) {
          out.writeInt(word.length);
          out.write(word);
        }
      }
    }
    if (files.exists(path) || !files.rename(temporary, path)) {
      files.delete(temporary, false);
      throw new CleaveException(
          "cannot create " + path + "; is another query running with this checkpoint?");
    }
  }
}
