package app;

import vivace.Section;
import vivace.Trace;

public class ByHand {
  public static void main(String[] arguments) throws InterruptedException {
    System.out.println(Trace.isEnabled());
    Section decode =
        Trace.event("Decode \uD83C\uDFAC")
            .arg("frame", 1L << 40)
            .arg("ratio", 0.5)
            .arg("key", true)
            .arg("codec", "h264")
            .arg("missing", null)
            .arg("d\u00e9but", -2)
            .arg("long", "a\0" + "x".repeat(5000))
            .flow(7)
            .begin();
    Trace.counter("Queue", 3);
    Trace.counter("Load", 0.25);
    Trace.event("Parsed").instant();
    decode.close();
    decode.close();
    Thread render = new Thread(() -> Trace.event("Render").endFlow(7).begin().close());
    render.start();
    render.join();
    closeLate(leak());
    for (String trigger : arguments) {
      System.out.println(Trace.trigger(trigger));
    }
  }

  static Section leak() {
    return Trace.section("Leaked");
  }

  static void closeLate(Section section) {
    section.close();
    Exits.after();
  }
}
