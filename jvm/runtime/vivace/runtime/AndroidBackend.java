package vivace.runtime;

import android.os.Build;
import android.os.Trace;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.zip.CRC32;
import vivace.TriggerOutcome;

/** Writes through android.os.Trace, which has no arguments, flows, triggers or late timestamps. */
final class AndroidBackend extends Backend {
  private static final int MAX_NAME_LENGTH = 127;
  private static final int HASH_LENGTH = 9; // eight hex digits and a tilde
  private static final int API_WITH_COUNTERS = 29;
  private static final int API_THAT_TRACES_ANY_APP = 31;

  /** The tokens of a thread's open slices, innermost last. */
  private static final class Stack {
    int[] tokens = new int[64];
    int depth;
    int lastToken;
  }

  private final int maxDepth = Integer.getInteger("vivace.max-depth", Integer.MAX_VALUE);
  private final ThreadLocal<Stack> stacks = new ThreadLocal<>();

  static Backend start() {
    if (Build.VERSION.SDK_INT < API_THAT_TRACES_ANY_APP) {
      allowTracingOfReleaseBuilds();
    }
    // Android tells no one when tracing starts, so each probe has to ask.
    Switches.methods = true;
    Switches.waits = true;
    return new AndroidBackend();
  }

  private static void allowTracingOfReleaseBuilds() {
    try {
      Trace.class.getMethod("setAppTracingAllowed", boolean.class).invoke(null, true);
    } catch (ReflectiveOperationException e) {
      System.err.println("vivace: warning: only debuggable builds can be traced here: " + e);
    }
  }

  /** Keeps the end of a long name, which has the method, after a hash of the whole. */
  private static String shorten(String name) {
    if (name.length() <= MAX_NAME_LENGTH) {
      return name;
    }
    CRC32 hash = new CRC32();
    hash.update(name.getBytes(StandardCharsets.UTF_8));
    int start = name.length() - MAX_NAME_LENGTH + HASH_LENGTH;
    if (Character.isLowSurrogate(name.charAt(start))) {
      start++;
    }
    String digits = Long.toHexString(hash.getValue() | 1L << 32).substring(1);
    return digits + '~' + name.substring(start);
  }

  @Override
  public boolean isEnabled() {
    return Build.VERSION.SDK_INT < API_WITH_COUNTERS || Trace.isEnabled();
  }

  @Override
  int begin(int kind, String owner, String name) {
    if (!isEnabled()) {
      return 0;
    }
    String whole = owner == null ? name : owner.replace('/', '.') + '.' + name;
    return open(whole, kind == WAIT || maxDepth <= 0 ? Integer.MAX_VALUE : maxDepth);
  }

  @Override
  public int begin(String name, Fields fields) {
    return open(String.valueOf(name), Integer.MAX_VALUE);
  }

  private int open(String name, int depthLimit) {
    Stack stack = stacks.get();
    if (stack == null) {
      stack = new Stack();
      stacks.set(stack);
    }
    if (stack.depth >= depthLimit) {
      return 0;
    }
    if (stack.depth == stack.tokens.length) {
      stack.tokens = Arrays.copyOf(stack.tokens, 2 * stack.depth);
    }
    Trace.beginSection(shorten(name));
    stack.lastToken = (stack.lastToken + 1) | Integer.MIN_VALUE; // never 0
    stack.tokens[stack.depth++] = stack.lastToken;
    return stack.lastToken;
  }

  @Override
  public void end(int token) {
    Stack stack = stacks.get();
    int index = stack.depth - 1;
    while (index >= 0 && stack.tokens[index] != token) {
      index--;
    }
    for (; index >= 0 && stack.depth > index; stack.depth--) {
      Trace.endSection();
    }
  }

  @Override
  public void instant(String name, Fields fields) {
    Trace.beginSection(shorten(String.valueOf(name)));
    Trace.endSection();
  }

  @Override
  public void counter(String name, long value) {
    if (Build.VERSION.SDK_INT >= API_WITH_COUNTERS) {
      Trace.setCounter(shorten(String.valueOf(name)), value);
    }
  }

  @Override
  public void counter(String name, double value) {
    counter(name, Math.round(value));
  }

  @Override
  public int trigger(String name) {
    return TriggerOutcome.UNDECLARED.ordinal();
  }
}
