package com.example.startup;

/** An app whose startup has four faults for {@code vivace analyze} to find. */
public final class App {
  private App() {}

  public static void main(String[] arguments) throws InterruptedException {
    Indexer indexer = Indexer.start();
    int primes = Catalog.size();
    String theme = RemoteSettings.fetch().awaitTheme();
    Database database = Database.open();
    int rows = database.countRows();
    indexer.finish();
    System.out.println("ready: " + primes + " primes, " + theme + " theme, " + rows + " rows");
  }
}
