package sample;

public class Main {
  public static void main(String[] arguments) throws InterruptedException {
    System.out.println(GreetingKt.greet());
    vivace.Trace.section("By hand").close();
    new Worker().join();
  }
}
