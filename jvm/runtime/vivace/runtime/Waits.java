package vivace.runtime;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;

/** What instrumented code calls in place of blocking methods. Only the main thread gets slices. */
public final class Waits {
  private static final String WAIT = "Main Thread Wait";
  private static final String SLEEP = "Main Thread Sleep";
  private static final String JOIN = "Main Thread Join";
  private static final String PARK = "Main Thread Park";

  private static final Backend BACKEND = Backend.get();

  // A Future may itself be instrumented and park, which must not count twice.
  private static boolean mainIsWaiting;

  private Waits() {}

  private static int begin(String name) {
    if (!Switches.waits || Thread.currentThread() != Threads.MAIN || mainIsWaiting) {
      return 0;
    }
    int token = BACKEND.begin(Backend.WAIT, null, name);
    mainIsWaiting = token != 0;
    return token;
  }

  private static void end(int token) {
    if (token != 0) {
      mainIsWaiting = false;
      BACKEND.end(token);
    }
  }

  public static void wait(Object monitor) throws InterruptedException {
    int token = begin(WAIT);
    try {
      monitor.wait();
    } finally {
      end(token);
    }
  }

  public static void wait(Object monitor, long millis) throws InterruptedException {
    int token = begin(WAIT);
    try {
      monitor.wait(millis);
    } finally {
      end(token);
    }
  }

  public static void wait(Object monitor, long millis, int nanos) throws InterruptedException {
    int token = begin(WAIT);
    try {
      monitor.wait(millis, nanos);
    } finally {
      end(token);
    }
  }

  public static void sleep(long millis) throws InterruptedException {
    int token = begin(SLEEP);
    try {
      Thread.sleep(millis);
    } finally {
      end(token);
    }
  }

  public static void sleep(long millis, int nanos) throws InterruptedException {
    int token = begin(SLEEP);
    try {
      Thread.sleep(millis, nanos);
    } finally {
      end(token);
    }
  }

  public static void sleep(TimeUnit unit, long time) throws InterruptedException {
    int token = begin(SLEEP);
    try {
      unit.sleep(time);
    } finally {
      end(token);
    }
  }

  public static void join(Thread thread) throws InterruptedException {
    int token = begin(JOIN);
    try {
      thread.join();
    } finally {
      end(token);
    }
  }

  public static void join(Thread thread, long millis) throws InterruptedException {
    int token = begin(JOIN);
    try {
      thread.join(millis);
    } finally {
      end(token);
    }
  }

  public static void join(Thread thread, long millis, int nanos) throws InterruptedException {
    int token = begin(JOIN);
    try {
      thread.join(millis, nanos);
    } finally {
      end(token);
    }
  }

  public static void park() {
    int token = begin(PARK);
    try {
      LockSupport.park();
    } finally {
      end(token);
    }
  }

  public static void park(Object blocker) {
    int token = begin(PARK);
    try {
      LockSupport.park(blocker);
    } finally {
      end(token);
    }
  }

  public static void parkNanos(long nanos) {
    int token = begin(PARK);
    try {
      LockSupport.parkNanos(nanos);
    } finally {
      end(token);
    }
  }

  public static void parkNanos(Object blocker, long nanos) {
    int token = begin(PARK);
    try {
      LockSupport.parkNanos(blocker, nanos);
    } finally {
      end(token);
    }
  }

  public static void parkUntil(long deadline) {
    int token = begin(PARK);
    try {
      LockSupport.parkUntil(deadline);
    } finally {
      end(token);
    }
  }

  public static void parkUntil(Object blocker, long deadline) {
    int token = begin(PARK);
    try {
      LockSupport.parkUntil(blocker, deadline);
    } finally {
      end(token);
    }
  }

  public static void await(CountDownLatch latch) throws InterruptedException {
    int token = begin(PARK);
    try {
      latch.await();
    } finally {
      end(token);
    }
  }

  public static boolean await(CountDownLatch latch, long time, TimeUnit unit)
      throws InterruptedException {
    int token = begin(PARK);
    try {
      return latch.await(time, unit);
    } finally {
      end(token);
    }
  }

  public static Object get(Future<?> future) throws InterruptedException, ExecutionException {
    int token = begin(PARK);
    try {
      return future.get();
    } finally {
      end(token);
    }
  }

  public static Object get(Future<?> future, long time, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    int token = begin(PARK);
    try {
      return future.get(time, unit);
    } finally {
      end(token);
    }
  }

  // Java 19 added the last two. They are built on the older forms, since this is Java 8 code.

  public static void sleep(Duration duration) throws InterruptedException {
    if (!duration.isNegative()) {
      sleep(wholeMillis(duration), duration.getNano() % 1_000_000);
    }
  }

  public static boolean join(Thread thread, Duration duration) throws InterruptedException {
    if (thread.getState() == Thread.State.NEW) {
      throw new IllegalThreadStateException("Thread not started");
    }
    if (!duration.isNegative() && !duration.isZero()) {
      join(thread, wholeMillis(duration), duration.getNano() % 1_000_000);
    }
    return !thread.isAlive();
  }

  private static long wholeMillis(Duration duration) {
    return duration.getSeconds() < Long.MAX_VALUE / 1000 ? duration.toMillis() : Long.MAX_VALUE;
  }
}
