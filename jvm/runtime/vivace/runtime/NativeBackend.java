package vivace.runtime;

import java.nio.charset.StandardCharsets;
import java.util.concurrent.ConcurrentHashMap;

/** Writes through the C SDK. A name crosses into it once, and after that only its id does. */
final class NativeBackend extends Backend {
  private static final int REHEARSAL_ROUNDS = 40;
  private static final int CALLS_IN_ROUND = 100;

  private final ConcurrentHashMap<String, Integer> ids = new ConcurrentHashMap<>(4096);

  static Backend start() {
    NativeLibrary.load();
    Native.start(
        Threads.MAIN,
        Threads.VIRTUAL,
        System.getProperty("vivace.min-duration"),
        System.getProperty("vivace.max-depth"));
    measureProbeCost();
    return new NativeBackend();
  }

  /** Takes the quickest round, which is the one that was least disturbed. */
  private static void measureProbeCost() {
    int id = Native.startRehearsal();
    long quickest = Long.MAX_VALUE;
    for (int round = 0; round < REHEARSAL_ROUNDS; round++) {
      long start = System.nanoTime();
      for (int call = 0; call < CALLS_IN_ROUND; call++) {
        Native.end(Native.begin(id));
      }
      quickest = Math.min(quickest, System.nanoTime() - start);
    }
    Native.setProbeCost(quickest / CALLS_IN_ROUND);
  }

  @Override
  public boolean isEnabled() {
    return Switches.anything;
  }

  @Override
  int begin(int kind, String name) {
    if (Threads.isVirtual()) {
      return 0;
    }
    Integer id = ids.get(name);
    return Native.begin(id != null ? id : register(kind, name));
  }

  /**
   * Takes no lock, which would show as contention. Two threads may both get an id; either works.
   */
  private int register(int kind, String name) {
    int id = Native.register(kind, encode(name));
    ids.putIfAbsent(name, id);
    return id;
  }

  @Override
  public int begin(String name, Fields fields) {
    return Threads.isVirtual() ? 0 : event(true, name, fields);
  }

  @Override
  public void end(int token) {
    Native.end(token);
  }

  @Override
  public void instant(String name, Fields fields) {
    event(false, name, fields);
  }

  private static int event(boolean opensSlice, String name, Fields fields) {
    String texts = Fields.terminated(name) + fields.texts();
    return Native.event(opensSlice, texts.getBytes(StandardCharsets.UTF_8), fields.numbers());
  }

  @Override
  public void counter(String name, long value) {
    Native.counter(encode(name), false, value);
  }

  @Override
  public void counter(String name, double value) {
    Native.counter(encode(name), true, Double.doubleToRawLongBits(value));
  }

  @Override
  public void trigger(String name) {
    Native.trigger(encode(name));
  }

  private static byte[] encode(String text) {
    return Fields.terminated(text).getBytes(StandardCharsets.UTF_8);
  }
}
