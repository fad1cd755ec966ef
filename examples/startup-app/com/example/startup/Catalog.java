package com.example.startup;

/** Fault 1: a static initializer that does real work, on whichever thread comes first. */
final class Catalog {
  private static final int PRIMES;

  static {
    int count = 0;
    for (int number = 2; number < 2_000_000; number++) {
      int divisor = 2;
      while (divisor * divisor <= number && number % divisor != 0) {
        divisor++;
      }
      count += divisor * divisor > number ? 1 : 0;
    }
    PRIMES = count;
  }

  private Catalog() {}

  static int size() {
    return PRIMES;
  }
}
