import vivace.Trace;
import vivace.field.Detector;
import vivace.field.Field;

/** Sets off each detector in turn. With a policy it records itself. */
public final class Janky {
  private static final String PRESET = "ui_jank_field_v3";

  private Janky() {}

  private static void printReply(Detector detector) throws InterruptedException {
    while (detector.lastReply() == null) {
      Thread.sleep(10);
    }
    System.out.println(detector.lastReply());
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 0) {
      Field.startRecorder(arguments[0]);
    }
    while (!Trace.isEnabled()) {
      Thread.sleep(10);
    }
    Field.setContext(null, null, null, "Feed " + Character.toString(0x1f680), "scroll", "1.0");
    Field.log("Feed", 'W', "Binding took 40 ms");
    try (Detector frames = Detector.slowFrames(PRESET, "app_ui_jank", 2);
        Detector timeouts = Detector.timeouts(PRESET, "app_hang", 20);
        Detector hangs = Detector.hangs(PRESET, "app_hang")) {
      for (int frame = 0; frame < 2; frame++) {
        Trace.section("Bind").close();
        frames.frame(Field.now(), 40_000_000, 16_000_000);
      }
      printReply(frames);
      for (Detector detector : new Detector[] {timeouts, hangs}) {
        long token = detector.begin();
        printReply(detector);
        detector.end(token);
      }
    }
    System.out.println(Field.submit("other", "app_ui_jank", null));
  }
}
