package vivace.runtime;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * An event's name, arguments and flows, laid out to cross into native code in one copy: the name,
 * and for each field a byte with its type, eight with its number, its key and its string.
 */
public final class Fields {
  // As in src/probes/jvm/events.c.
  public static final int INTEGER = 0;
  public static final int REAL = 1;
  public static final int BOOLEAN = 2;
  public static final int STRING = 3;
  public static final int FLOW = 4;
  public static final int FLOW_END = 5;

  private static final int MAX_COUNT = 64;

  private byte[] bytes = new byte[48];
  private int size;
  private int count;

  public Fields(String name) {
    addText(name);
  }

  public void add(int type, String key, long number, String string) {
    if (count == MAX_COUNT) {
      return;
    }
    count++;
    reserve(1 + Long.BYTES);
    bytes[size] = (byte) type;
    for (int i = 0; i < Long.BYTES; i++) {
      bytes[size + 1 + i] = (byte) (number >> Byte.SIZE * i);
    }
    size += 1 + Long.BYTES;
    addText(key);
    addText(string);
  }

  byte[] bytes() {
    return bytes;
  }

  int size() {
    return size;
  }

  private void reserve(int more) {
    if (bytes.length - size < more) {
      bytes = Arrays.copyOf(bytes, 4 * bytes.length + more);
    }
  }

  private void addText(String text) {
    if (text == null || !addAscii(text)) {
      byte[] encoded = encode(text);
      reserve(encoded.length);
      System.arraycopy(encoded, 0, bytes, size, encoded.length);
      size += encoded.length;
    }
  }

  /** False if it is not all plain ASCII. Most texts are, and this allocates nothing for them. */
  private boolean addAscii(String text) {
    int length = text.length();
    reserve(length + 1);
    for (int i = 0; i < length; i++) {
      char letter = text.charAt(i);
      if (letter == 0 || letter > Byte.MAX_VALUE) {
        return false;
      }
      bytes[size + i] = (byte) letter;
    }
    bytes[size + length] = 0;
    size += length + 1;
    return true;
  }

  /** The text as C wants it, with a NUL at its end and nowhere else. */
  static byte[] encode(String text) {
    return (String.valueOf(text).replace('\0', '\ufffd') + '\0').getBytes(StandardCharsets.UTF_8);
  }
}
