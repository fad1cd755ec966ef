package app;

/** Leaves methods in every way there is. */
public class Exits {
  public static void main(String[] arguments) {
    System.out.println(returns(1) + " " + returns(2) + " " + finishes());
    try {
      passesOn();
    } catch (IllegalStateException e) {
      System.out.println(e.getStackTrace()[0]);
    }
    after();
  }

  static long returns(int which) {
    double wide = which * 1.5;
    if (wide < 2) {
      return 1;
    }
    return (long) wide;
  }

  static int finishes() {
    try {
      fails();
      return 0;
    } catch (IllegalStateException e) {
      return 1;
    } finally {
      after();
    }
  }

  static void passesOn() {
    synchronized (Exits.class) {
      fails();
    }
  }

  static void fails() {
    throw new IllegalStateException();
  }

  static void after() {
    Thread.yield();
  }
}
