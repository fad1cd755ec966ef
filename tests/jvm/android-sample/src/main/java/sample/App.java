package sample;

public class App extends android.app.Application {
  static class Loader extends Thread {}

  @Override
  public void onCreate() {
    System.out.println(new okio.Buffer().writeUtf8("started").readUtf8());
    try {
      new Loader().join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
