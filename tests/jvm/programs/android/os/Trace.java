package android.os;

/** A stand-in for Android's class, with its limits, that prints what atrace would get. */
public final class Trace {
  private static boolean allowed = Build.VERSION.SDK_INT >= 31;

  public static void setAppTracingAllowed(boolean value) {
    allowed = value;
  }

  public static boolean isEnabled() {
    requireApi(29);
    return allowed;
  }

  public static void beginSection(String name) {
    if (allowed && name.length() > 127) {
      throw new IllegalArgumentException("sectionName is too long");
    }
    print("B|" + name);
  }

  public static void endSection() {
    print("E|");
  }

  public static void setCounter(String name, long value) {
    requireApi(29);
    print("C|" + name + "|" + value);
  }

  private static void requireApi(int level) {
    if (Build.VERSION.SDK_INT < level) {
      throw new NoSuchMethodError();
    }
  }

  private static void print(String event) {
    if (allowed) {
      System.err.println(event);
    }
  }
}
