package vivace.runtime;

/** The functions of src/probes/jvm. A text is UTF-8 with a NUL at its end. */
final class Native {
  private Native() {}

  /** Starts the SDK. Any argument may be null. */
  static native void start(Thread main, Class<?> virtual, String minDuration, String maxDepth);

  static native int register(int kind, byte[] name);

  static native int begin(int id);

  static native void end(int token);

  /** Until the cost is set, this thread's probes do their work but write nothing. */
  static native int startRehearsal();

  static native void setProbeCost(long nanos);

  /** The texts are the name, then those of {@link Fields}. Returns a slice's token. */
  static native int event(boolean opensSlice, byte[] texts, long[] numbers);

  static native void counter(byte[] name, boolean real, long bits);

  static native void trigger(byte[] name);
}
