package vivace.runtime;

/** What instrumented methods call. A token of 0 means that no slice was opened. */
public final class Probe {
  private static final Backend BACKEND = Backend.get();

  private Probe() {}

  /** The owner is a class's internal name, with slashes. */
  public static int enter(String owner, String name) {
    return Switches.methods ? BACKEND.begin(Backend.METHOD, owner, name) : 0;
  }

  /** Enters a suspend function, for the first time or after a suspension. */
  public static int resume(String owner, String name) {
    return Switches.methods ? BACKEND.begin(Backend.RESUME, owner, name) : 0;
  }

  /** Ends the slice, and any inside it that a stack overflow left open. */
  public static void exit(int token) {
    if (token != 0) {
      BACKEND.end(token);
    }
  }
}
