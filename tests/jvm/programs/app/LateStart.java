package app;

import vivace.Trace;

public class LateStart {
  public static void main(String[] arguments) {
    start();
    Exits.after();
  }

  static void start() {
    System.out.println(
        Trace.isEnabled() + " " + Trace.trigger("other") + " " + Trace.trigger("go"));
    while (!Trace.isEnabled()) {
      Thread.yield();
    }
    Depths.descend(2);
  }
}
