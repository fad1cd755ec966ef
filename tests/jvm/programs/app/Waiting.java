package app;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;

public class Waiting {
  static class Worker extends Thread {
    @Override
    public void run() {
      try {
        waits();
        nap();
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }

    static void nap() throws InterruptedException {
      sleep(1);
    }
  }

  static class Lookalike extends Thread {
    public static void sleep(long millis) {}
  }

  static class NotAThread {
    void join() {}
  }

  static class ParkingFuture extends CompletableFuture<String> {
    @Override
    public String get() {
      LockSupport.parkNanos(1);
      return "";
    }
  }

  public static void main(String[] arguments) throws Exception {
    waits();
    sleeps();
    joins();
    parks();
    Lookalike.sleep(1);
    new NotAThread().join();
  }

  static void waits() throws InterruptedException {
    Object lock = new Object();
    synchronized (lock) {
      lock.wait(1);
      lock.wait(1, 1);
      Thread.currentThread().interrupt();
      try {
        lock.wait();
      } catch (InterruptedException e) {
        System.out.println("interrupted");
      }
    }
  }

  static void sleeps() throws InterruptedException {
    Thread.sleep(20);
    Thread.sleep(1, 1);
    TimeUnit.MILLISECONDS.sleep(1);
    Worker.nap();
  }

  static void joins() throws InterruptedException {
    Worker worker = new Worker();
    worker.setName("a worker with a long name \u00e9\uD83E\uDDF5");
    worker.start();
    worker.join(1);
    ((Thread) worker).join(1, 1);
    worker.join();
  }

  static void parks() throws Exception {
    LockSupport.unpark(Thread.currentThread());
    LockSupport.park();
    LockSupport.unpark(Thread.currentThread());
    LockSupport.park("blocker");
    LockSupport.parkNanos(1);
    LockSupport.parkNanos("blocker", 1);
    LockSupport.parkUntil(0);
    LockSupport.parkUntil("blocker", 0);
    new CountDownLatch(0).await();
    new CountDownLatch(1).await(1, TimeUnit.MILLISECONDS);
    CompletableFuture<String> future = new ParkingFuture();
    future.get();
    try {
      future.get(1, TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      System.out.println("timed out");
    }
  }
}
