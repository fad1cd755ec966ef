package vivace.runtime;

/** Where events go. Not for applications, which use {@link vivace.Trace}. */
public abstract class Backend {
  // Kinds of slice, as in src/probes/jvm/runtime.h.
  static final int METHOD = 0;
  static final int RESUME = 1;
  static final int WAIT = 2;

  private static final Backend CHOSEN = choose();

  Backend() {}

  /** Null if there is none, and then nothing is ever enabled. */
  public static Backend get() {
    return CHOSEN;
  }

  private static Backend choose() {
    try {
      return NativeBackend.start();
    } catch (UnsatisfiedLinkError | SecurityException noLibrary) {
      try {
        Class.forName("android.os.Trace");
        return AndroidBackend.start();
      } catch (ClassNotFoundException notAndroid) {
        System.err.println("vivace: warning: tracing is off: " + noLibrary.getMessage());
        return null;
      }
    }
  }

  public abstract boolean isEnabled();

  /**
   * Opens a slice whose name is made of constants; the owner may be null. Returns a token, or 0.
   */
  abstract int begin(int kind, String owner, String name);

  /** Opens a slice. Returns its token, or 0. */
  public abstract int begin(String name, Fields fields);

  /** Ends the slice and those inside it, unless it has ended already. */
  public abstract void end(int token);

  public abstract void instant(String name, Fields fields);

  public abstract void counter(String name, long value);

  public abstract void counter(String name, double value);

  /** Returns the ordinal of a {@link vivace.TriggerOutcome}. */
  public abstract int trigger(String name);
}
