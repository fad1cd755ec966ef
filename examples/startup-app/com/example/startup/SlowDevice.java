package com.example.startup;

/** Stands for a disk or a network. */
final class SlowDevice {
  private SlowDevice() {}

  static void take(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
