package vivace;

/**
 * An open slice. Slices nest, so it ends at the latest with the traced method or the section around
 * it. Closing it after that, or on another thread, does nothing.
 */
public final class Section implements AutoCloseable {
  static final Section IGNORED = new Section(0);

  private final int token;
  private final Thread thread;

  Section(int token) {
    this.token = token;
    thread = token == 0 ? null : Thread.currentThread();
  }

  @Override
  public void close() {
    if (thread == Thread.currentThread()) {
      Trace.BACKEND.end(token);
    }
  }
}
