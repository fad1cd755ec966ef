package vivace.field;

/** Submits requests from a thread of its own when frames are slow or work takes too long. */
public final class Detector implements AutoCloseable {
  private static final int MAX_FRAMES = 64;

  private long handle;

  private Detector(int kind, String preset, String trigger, int limit) {
    handle = Native.LOADED ? Native.detect(kind, Native.join(preset, trigger), limit) : 0;
  }

  /** Fires once for each run of at least this many slow frames; see {@link #frame}. */
  public static Detector slowFrames(String preset, String trigger, int count) {
    if (count < 1 || count > MAX_FRAMES) {
      throw new IllegalArgumentException("count must be from 1 to " + MAX_FRAMES);
    }
    return new Detector(Native.SLOW_FRAMES, preset, trigger, count);
  }

  /** Fires when one piece of the main thread's work has lasted 2, 4 and 8 seconds. */
  public static Detector hangs(String preset, String trigger) {
    return new Detector(Native.HANGS, preset, trigger, 0);
  }

  /** Fires once for each operation that lasts this long. */
  public static Detector timeouts(String preset, String trigger, int timeoutMillis) {
    if (timeoutMillis < 1) {
      throw new IllegalArgumentException("the timeout must be positive");
    }
    return new Detector(Native.TIMEOUTS, preset, trigger, timeoutMillis);
  }

  /** The start is a time of {@link Field#now}. */
  public synchronized void frame(long startNanos, long durationNanos, long expectedNanos) {
    if (handle != 0) {
      Native.frame(handle, startNanos, durationNanos, expectedNanos);
    }
  }

  /** Starts to watch a piece of work, and returns the token that ends it, on any thread. */
  public synchronized long begin() {
    return handle == 0 ? 0 : Native.begin(handle);
  }

  public synchronized void end(long token) {
    if (handle != 0) {
      Native.end(handle, token);
    }
  }

  /** The answer to its latest request; null if it has had none, or is closed. */
  public synchronized Reply lastReply() {
    return handle == 0 ? null : Reply.decode(Native.lastReply(handle));
  }

  @Override
  public synchronized void close() {
    if (handle != 0) {
      Native.free(handle);
      handle = 0;
    }
  }
}
