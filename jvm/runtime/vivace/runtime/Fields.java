package vivace.runtime;

import java.util.Arrays;

/** An event's arguments and flows, laid out to cross into native code in one call. */
public final class Fields {
  // As in src/probes/jvm/events.c.
  public static final int INTEGER = 0;
  public static final int REAL = 1;
  public static final int BOOLEAN = 2;
  public static final int STRING = 3;
  public static final int FLOW = 4;
  public static final int FLOW_END = 5;

  private static final int MAX_COUNT = 64;

  private final StringBuilder texts = new StringBuilder(); // a key and a string for each field
  private long[] numbers = new long[0]; // a type and a value for each field

  public void add(int type, String key, long number, String string) {
    int end = numbers.length;
    if (end == 2 * MAX_COUNT) {
      return;
    }
    numbers = Arrays.copyOf(numbers, end + 2);
    numbers[end] = type;
    numbers[end + 1] = number;
    texts.append(terminated(key)).append(terminated(string));
  }

  String texts() {
    return texts.toString();
  }

  long[] numbers() {
    return numbers;
  }

  /** The text as C wants it, with a NUL at its end and nowhere else. */
  static String terminated(String text) {
    return String.valueOf(text).replace('\0', '\ufffd') + '\0';
  }
}
