package android.os;

/** The part of Android's class that the runtime is compiled against. It is never packaged. */
public class Build {
  /** The system's version. */
  public static class VERSION {
    public static final int SDK_INT = Integer.getInteger("android.api"); // not a constant
  }
}
