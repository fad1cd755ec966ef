package vivace.field;

import java.nio.charset.StandardCharsets;
import vivace.runtime.Backend;

/** The functions of src/probes/jvm/field.c. Texts come joined by {@link #join}. */
final class Native {
  static final int SLOW_FRAMES = 0;
  static final int HANGS = 1;
  static final int TIMEOUTS = 2;

  /** False where the runtime has no native library, and then nothing here may be called. */
  static final boolean LOADED = isLoaded();

  private Native() {}

  private static boolean isLoaded() {
    try {
      return Backend.get() != null && now() > 0;
    } catch (UnsatisfiedLinkError e) {
      return false;
    }
  }

  /** UTF-8, with a NUL after each text. Null becomes empty, which the SDK takes for absent. */
  static byte[] join(String... texts) {
    StringBuilder joined = new StringBuilder();
    for (String text : texts) {
      joined.append(text == null ? "" : text.replace('\0', ' ')).append('\0');
    }
    return joined.toString().getBytes(StandardCharsets.UTF_8);
  }

  static native long now();

  /** Returns null, or a reply that says why not. */
  static native byte[] start(byte[] libraryAndPolicy);

  static native void setContext(byte[] texts);

  static native void log(byte[] tagAndMessage, char level);

  static native byte[] submit(byte[] presetTriggerAndReason);

  static native long detect(int kind, byte[] presetAndTrigger, int limit);

  static native void frame(long detector, long start, long duration, long expected);

  static native long begin(long detector);

  static native void end(long detector, long token);

  static native byte[] lastReply(long detector);

  static native void free(long detector);
}
