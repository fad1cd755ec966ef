package vivace.runtime;

/**
 * Whether anyone is recording. Native code sets these as sessions come and go, on any thread, so
 * the class has no initializer that it could have to wait for.
 */
final class Switches {
  static volatile boolean methods;
  static volatile boolean waits;
  static volatile boolean events;

  private Switches() {}
}
