package com.example.startup;

/** Fault 4: background work that could wait takes a whole core during startup. */
final class Indexer {
  private final Thread thread = new Thread(this::index, "search-indexer");
  private volatile boolean wanted = true;
  private long checksum;

  static Indexer start() {
    Indexer indexer = new Indexer();
    indexer.thread.start();
    return indexer;
  }

  private void index() {
    while (wanted) {
      checksum = checksum * 31 + 7;
    }
  }

  void finish() throws InterruptedException {
    wanted = false;
    thread.join();
  }
}
