package vivace;

import vivace.runtime.Backend;

/**
 * Hand-written events, in the category {@code app}.
 *
 * <pre>{@code
 * try (Section decode = Trace.event("DecodeFrame").arg("frame_id", 7).flow(7).begin()) {
 *   Trace.counter("QueueDepth", queue.size());
 * }
 * }</pre>
 */
public final class Trace {
  static final Backend BACKEND = Backend.get();

  private Trace() {}

  /** Whether a session is recording, for callers whose arguments are costly to compute. */
  public static boolean isEnabled() {
    return BACKEND != null && BACKEND.isEnabled();
  }

  /** Opens a slice on this thread. */
  public static Section section(String name) {
    return event(name).begin();
  }

  /** Starts an event that can take arguments and flows. */
  public static Event event(String name) {
    return isEnabled() ? new Event(name) : Event.IGNORED;
  }

  public static void counter(String name, long value) {
    if (isEnabled()) {
      BACKEND.counter(name, value);
    }
  }

  public static void counter(String name, double value) {
    if (isEnabled()) {
      BACKEND.counter(name, value);
    }
  }

  /** Tells the sessions that wait for this trigger to start, stop or take a snapshot. */
  public static TriggerOutcome trigger(String name) {
    return BACKEND == null
        ? TriggerOutcome.UNDECLARED
        : TriggerOutcome.values()[BACKEND.trigger(name)];
  }
}
