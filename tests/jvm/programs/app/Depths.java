package app;

public class Depths {
  public static void main(String[] arguments) throws InterruptedException {
    if (arguments[0].equals("overflow")) {
      for (int i = 0; i < 3; i++) {
        overflow();
      }
    } else if (arguments[0].equals("durations")) {
      quick();
      outer();
      quick();
    } else {
      descend(Integer.parseInt(arguments[0]));
    }
    Exits.after();
  }

  static void overflow() {
    try {
      descend(Integer.MAX_VALUE);
    } catch (StackOverflowError expected) {
    }
  }

  static void descend(int levels) {
    if (levels > 1) {
      descend(levels - 1);
    }
  }

  static void outer() {
    quick();
    slow();
  }

  static void quick() {
    Math.abs(1);
  }

  static void slow() {
    long start = System.nanoTime();
    while (System.nanoTime() - start < 400_000_000) {
      Thread.yield();
    }
  }
}
