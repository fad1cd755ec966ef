package app;

import java.util.concurrent.locks.LockSupport;

public class Locks {
  static final Object LOCK = new Object();
  static volatile boolean held;

  public static void main(String[] arguments) throws InterruptedException {
    Thread main = Thread.currentThread();
    Thread owner = new Thread(() -> hold(main, new long[0]), "owner (1)");
    owner.start();
    while (!held) {
      Thread.yield();
    }
    enter("", 1);
  }

  static void hold(Thread blocked, long[] unused) {
    synchronized (LOCK) {
      held = true;
      linger(blocked);
    }
  }

  static void linger(Thread blocked) {
    while (blocked.getState() != Thread.State.BLOCKED) {
      Thread.yield();
    }
    long start = System.nanoTime();
    while (System.nanoTime() - start < 1_000_000_000) {
      LockSupport.parkNanos(10_000_000);
    }
  }

  static boolean enter(String text, int number) {
    synchronized (LOCK) {
      return held;
    }
  }
}
