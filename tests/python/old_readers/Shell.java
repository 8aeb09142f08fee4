import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;

/** Answers each line of stdin, a statement in Base64, with "ok" or "failed" and text in Base64. */
abstract class Shell {
  abstract List<String> rows(String statement) throws Exception;

  void serve(String replyPath) throws Exception {
    // Hive takes over System.out.
    PrintStream replies = new PrintStream(new FileOutputStream(replyPath));
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      String statement = new String(Base64.getDecoder().decode(line), StandardCharsets.UTF_8);
      String status = "ok ";
      String text = "";
      try {
        text = String.join("\n", rows(statement));
      } catch (Exception | LinkageError failure) {
        status = "failed ";
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
          text += cause + "\n";
        }
      }
      replies.println(
          status + Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8)));
      replies.flush();
    }
    System.exit(0);
  }
}
