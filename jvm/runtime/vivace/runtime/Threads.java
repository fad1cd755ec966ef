package vivace.runtime;

/** Tells the main thread and virtual threads from the rest. */
final class Threads {
  private static final long LAST_ID_OF_MAIN = 3; // 1 on most JVMs, 2 on ART, 3 since Java 24

  /** Null if it had ended before the runtime started. */
  static final Thread MAIN = findMain();

  /** Null before Java 19. */
  static final Class<?> VIRTUAL = findVirtualClass();

  private Threads() {}

  /** Such a thread moves between native threads in mid-call, so its slices fit on none of them. */
  static boolean isVirtual() {
    return VIRTUAL != null && VIRTUAL.isInstance(Thread.currentThread());
  }

  @SuppressWarnings("deprecation") // its successor needs Java 19
  private static Thread findMain() {
    ThreadGroup root = Thread.currentThread().getThreadGroup();
    while (root.getParent() != null) {
      root = root.getParent();
    }
    Thread[] threads = new Thread[2 * root.activeCount() + 16];
    for (int i = root.enumerate(threads) - 1; i >= 0; i--) {
      Thread thread = threads[i];
      ThreadGroup group = thread.getThreadGroup();
      boolean early = thread.getClass() == Thread.class && thread.getId() <= LAST_ID_OF_MAIN;
      if (early && group != null && group.getName().equals("main")) {
        return thread;
      }
    }
    return null;
  }

  private static Class<?> findVirtualClass() {
    try {
      return Class.forName("java.lang.BaseVirtualThread", false, null);
    } catch (ClassNotFoundException e) {
      return null;
    }
  }
}
