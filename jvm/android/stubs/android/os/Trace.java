package android.os;

/** The part of Android's class that the runtime is compiled against. It is never packaged. */
public final class Trace {
  private Trace() {}

  public static native boolean isEnabled();

  public static native void beginSection(String sectionName);

  public static native void endSection();

  public static native void setCounter(String counterName, long counterValue);
}
