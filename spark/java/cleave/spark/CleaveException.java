package cleave.spark;

/** Bad data, or failed reading or writing. A wrong call is an IllegalArgumentException. */
public final class CleaveException extends RuntimeException {
  CleaveException(String message) {
    super(message);
  }
}
