package com.example.startup;

/** Fault 3: a migration holds the lock that the main thread's first query needs. */
final class Database {
  private volatile boolean migrating;
  private int rows;

  static Database open() {
    Database database = new Database();
    new Thread(database::migrate, "database-migration").start();
    while (!database.migrating) {
      Thread.yield();
    }
    return database;
  }

  private synchronized void migrate() {
    migrating = true;
    SlowDevice.take(150);
    rows = 42;
  }

  synchronized int countRows() {
    return rows;
  }
}
