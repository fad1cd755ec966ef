package vivace.field;

import java.nio.charset.StandardCharsets;

/** The policy's answer to a request. */
public final class Reply {
  public final Decision decision;

  /** The package's id if the request was accepted or merged, and otherwise the reason. */
  public final String text;

  Reply(Decision decision, String text) {
    this.decision = decision;
    this.text = text;
  }

  /** From the decision's number in one byte, and then the text. Null gives null. */
  static Reply decode(byte[] bytes) {
    if (bytes == null) {
      return null;
    }
    String text = new String(bytes, 1, bytes.length - 1, StandardCharsets.UTF_8);
    return new Reply(Decision.values()[bytes[0]], text);
  }

  @Override
  public String toString() {
    return decision + " " + text;
  }
}
