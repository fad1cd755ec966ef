package app;

import java.util.function.Supplier;

public class Names implements Supplier<String> {
  @interface Marked {}

  @Marked
  static class Nested {
    static void run() {
      Thread.yield();
    }
  }

  private int size;

  public static void main(String[] arguments) {
    Names names = new Names();
    names.setSize(names.getSize());
    names.empty();
    names.isOdd();
    names.getDigits();
    Supplier<String> bridged = names;
    bridged.get();
    put(1);
    put("", new int[0]);
    put(new java.util.Date());
    put(new java.sql.Date(0));
    Nested.run();
  }

  int getSize() {
    return size;
  }

  void setSize(int size) {
    this.size = size;
  }

  void empty() {}

  boolean isOdd() {
    return size % 2 != 0;
  }

  int getDigits() {
    int digits = 1;
    for (int rest = size; rest > 9; rest /= 10) {
      digits++;
    }
    return digits;
  }

  @Override
  @Marked
  public String get() {
    return String.valueOf(size);
  }

  static void put(int number) {
    Thread.yield();
  }

  static void put(String text, int[] numbers) {
    Thread.yield();
  }

  static void put(java.util.Date date) {
    Thread.yield();
  }

  static void put(java.sql.Date date) {
    Thread.yield();
  }
}
