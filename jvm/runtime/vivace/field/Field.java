package vivace.field;

import java.io.IOException;

/** Asks for evidence from the field: from a broker, or from a recorder in this process. */
public final class Field {
  private static final String NO_LIBRARY = "the runtime has no native library for this system";

  private Field() {}

  /**
   * Records in this process until it exits. The system property {@code vivace.field-library} names
   * libvivace-field.so, if the loader would not find it.
   */
  public static void startRecorder(String policyPath) throws IOException {
    if (!Native.LOADED) {
      throw new IOException(NO_LIBRARY);
    }
    String library = System.getProperty("vivace.field-library", "libvivace-field.so.0");
    Reply failure = Reply.decode(Native.start(Native.join(library, policyPath)));
    if (failure != null) {
      throw new IOException(failure.text);
    }
  }

  /** Goes with every request from now on. Any may be null, and none may hold user input. */
  public static void setContext(
      String scenarioId,
      String sessionId,
      String actionId,
      String page,
      String action,
      String appVersion) {
    if (Native.LOADED) {
      Native.setContext(Native.join(scenarioId, sessionId, actionId, page, action, appVersion));
    }
  }

  /** Keeps a line for a package's log excerpt. The level is one of the letters VDIWEF. */
  public static void log(String tag, char level, String message) {
    if (Native.LOADED) {
      Native.log(Native.join(tag, message), level);
    }
  }

  /** Waits for the decision, but not for the package. The reason may be null. */
  public static Reply submit(String preset, String trigger, String reason) {
    return Native.LOADED
        ? Reply.decode(Native.submit(Native.join(preset, trigger, reason)))
        : new Reply(Decision.UNAVAILABLE, NO_LIBRARY);
  }

  /** Nanoseconds of CLOCK_BOOTTIME, as Android's elapsedRealtimeNanos gives them. */
  public static long now() {
    return Native.LOADED ? Native.now() : 0;
  }
}
