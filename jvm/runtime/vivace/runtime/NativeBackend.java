package vivace.runtime;

/** Writes through the C SDK. A name crosses into it once, and after that only its id does. */
final class NativeBackend extends Backend {
  private static final int REHEARSAL_ROUNDS = 40;
  private static final int CALLS_IN_ROUND = 100;

  static Backend start() {
    NativeLibrary.load();
    Native.setLimits(
        System.getProperty("vivace.min-duration"), System.getProperty("vivace.max-depth"));
    Native.start(Switches.class, programName(), Threads.MAIN, Threads.VIRTUAL);
    measureProbeCost();
    return new NativeBackend();
  }

  /** The main class or the jar, which says more than "java". Null if the launcher left no word. */
  private static String programName() {
    String command = System.getProperty("sun.java.command", "");
    String jar = System.getProperty("java.class.path", "");
    String program = jar.endsWith(".jar") && command.startsWith(jar) ? jar : command.split(" ")[0];
    return program.isEmpty() ? null : program.substring(program.lastIndexOf('/') + 1);
  }

  /** Takes the quickest round, which is the one that was least disturbed. */
  private static void measureProbeCost() {
    Native.startRehearsal();
    long quickest = Long.MAX_VALUE;
    for (int round = 0; round < REHEARSAL_ROUNDS; round++) {
      long start = System.nanoTime();
      for (int call = 0; call < CALLS_IN_ROUND; call++) {
        Native.end(Native.begin(0));
      }
      quickest = Math.min(quickest, System.nanoTime() - start);
    }
    Native.setProbeCost(quickest / CALLS_IN_ROUND);
  }

  @Override
  public boolean isEnabled() {
    return Switches.events;
  }

  @Override
  int begin(int kind, String owner, String name) {
    if (Threads.isVirtual()) {
      return 0;
    }
    int id = NameIds.find(owner, name);
    if (id == 0) {
      id = Native.register(kind, owner, name);
    }
    return kind == WAIT ? Native.beginWait(id) : Native.begin(id);
  }

  @Override
  public int begin(String name, Fields fields) {
    return Threads.isVirtual() ? 0 : Native.event(true, fields.bytes(), fields.size());
  }

  @Override
  public void end(int token) {
    Native.end(token);
  }

  @Override
  public void instant(String name, Fields fields) {
    Native.event(false, fields.bytes(), fields.size());
  }

  @Override
  public void counter(String name, long value) {
    Native.counter(Fields.encode(name), false, value);
  }

  @Override
  public void counter(String name, double value) {
    Native.counter(Fields.encode(name), true, Double.doubleToRawLongBits(value));
  }

  @Override
  public int trigger(String name) {
    return Native.trigger(Fields.encode(name));
  }
}
