package vivace.instrument;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Redirects blocking calls to their namesakes in the runtime's Waits, which take the receiver as a
 * first argument. One call replaces another, so frames, monitors and handlers stay as they are.
 */
final class WaitSites {
  static final String WAITS = "vivace/runtime/Waits";

  private static final String OBJECT = "java/lang/Object";
  private static final String THREAD = "java/lang/Thread";
  private static final String FUTURE = "java/util/concurrent/Future";
  private static final String LATCH = "java/util/concurrent/CountDownLatch";
  private static final String LOCK_SUPPORT = "java/util/concurrent/locks/LockSupport";
  private static final String TIME_UNIT = "java/util/concurrent/TimeUnit";

  private static final Set<String> NAMES =
      setOf("wait", "sleep", "join", "park", "parkNanos", "parkUntil", "await", "get");
  private static final Set<String> FUTURES =
      setOf(FUTURE, "java/util/concurrent/FutureTask", "java/util/concurrent/CompletableFuture");
  private static final Set<String> OBJECT_METHODS = setOf("wait()V", "wait(J)V", "wait(JI)V");
  private static final Set<String> SLEEPS =
      setOf("sleep(J)V", "sleep(JI)V", "sleep(Ljava/time/Duration;)V");
  private static final Set<String> JOINS =
      setOf("join()V", "join(J)V", "join(JI)V", "join(Ljava/time/Duration;)Z");

  private WaitSites() {}

  /** Returns the number of calls that it redirected. */
  static int redirect(MethodNode method, ThreadClasses threads) {
    int count = 0;
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof MethodInsnNode && mayWait((MethodInsnNode) instruction)) {
        MethodInsnNode call = (MethodInsnNode) instruction;
        String declarer = declarerOf(call);
        if (!declarer.equals(THREAD) || threads.inherits(call.owner, call.name, call.desc)) {
          redirect(call, declarer);
          count++;
        }
      }
    }
    return count;
  }

  static boolean mayWait(MethodInsnNode call) {
    return NAMES.contains(call.name) && declarerOf(call) != null;
  }

  /** The class whose blocking method the call fits, or null. Any class may extend Thread. */
  private static String declarerOf(MethodInsnNode call) {
    String method = call.name + call.desc;
    if (call.getOpcode() == Opcodes.INVOKESTATIC) {
      boolean parks = call.owner.equals(LOCK_SUPPORT) && call.name.startsWith("park");
      return parks ? LOCK_SUPPORT : SLEEPS.contains(method) ? THREAD : null;
    }
    if (OBJECT_METHODS.contains(method)) {
      return OBJECT;
    }
    if (JOINS.contains(method)) {
      return THREAD;
    }
    if (call.getOpcode() == Opcodes.INVOKESPECIAL) {
      return null; // the remaining methods can be overridden, and super.get() must stay itself
    }
    if (call.name.equals("get") && FUTURES.contains(call.owner)) {
      return FUTURE;
    }
    boolean awaits = call.owner.equals(LATCH) && call.name.equals("await");
    return awaits || (call.owner.equals(TIME_UNIT) && call.name.equals("sleep"))
        ? call.owner
        : null;
  }

  private static void redirect(MethodInsnNode call, String declarer) {
    if (call.getOpcode() != Opcodes.INVOKESTATIC) {
      call.desc = "(L" + declarer + ";" + call.desc.substring(1);
    }
    call.setOpcode(Opcodes.INVOKESTATIC);
    call.owner = WAITS;
    call.itf = false;
  }

  private static Set<String> setOf(String... names) {
    return new HashSet<>(Arrays.asList(names));
  }
}
