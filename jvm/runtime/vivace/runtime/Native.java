package vivace.runtime;

/** The functions of src/probes/jvm. A byte array is UTF-8 with a NUL at its end. */
final class Native {
  private Native() {}

  /** Null leaves a limit to the environment. */
  static native void setLimits(String minDuration, String maxDepth);

  /** Starts the SDK. All but the first argument may be null. */
  static native void start(Class<Switches> switches, String process, Thread main, Class<?> virtual);

  static native int register(int kind, String owner, String name);

  /**
   * Called by {@link #register}. From Java, the JIT would inline it into every probe, and spend
   * more of startup on compiling it than on the rest of them.
   */
  private static void remember(String owner, String name, int id) {
    NameIds.add(owner, name, id);
  }

  static native int begin(int id);

  static native int beginWait(int id);

  static native void end(int token);

  /** Until the cost is set, this thread's probes do their work but write nothing. */
  static native void startRehearsal();

  static native void setProbeCost(long nanos);

  /** The bytes are those of {@link Fields}. Returns a slice's token. */
  static native int event(boolean opensSlice, byte[] bytes, int size);

  static native void counter(byte[] name, boolean real, long bits);

  static native int trigger(byte[] name);
}
