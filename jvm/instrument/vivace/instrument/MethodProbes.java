package vivace.instrument;

import java.util.Collections;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;
import org.objectweb.asm.tree.analysis.AnalyzerException;

/**
 * Rewrites a body as {@code int token = Probe.enter(...); try { ... } finally { Probe.exit(token);
 * }}. It edits the frames that are there, so it never needs to load a class.
 */
final class MethodProbes {
  static final String PROBE = "vivace/runtime/Probe";

  private final ClassNode owner;
  private final MethodNode method;
  private final String nameInClass;
  private final TokenLocal token;
  private final LabelNode handler = new LabelNode();
  private AbstractInsnNode firstInRange;
  private AbstractInsnNode lastInRange;

  MethodProbes(ClassNode owner, MethodIdentity identity) {
    this.owner = owner;
    method = identity.node;
    nameInClass = identity.nameInClass;
    token = new TokenLocal(method);
  }

  /** Changes nothing if it throws. */
  void insert() throws AnalyzerException {
    boolean constructor = method.name.equals("<init>");
    Set<AbstractInsnNode> superCalls =
        constructor ? SuperCalls.find(owner.name, method) : Collections.emptySet();
    Regions regions = new Regions(method, superCalls);
    int ownHandlers = method.tryCatchBlocks.size();

    token.makeRoom();
    insertExits(regions);
    // No handler may cover super(), so the slice opens only once that has returned.
    for (AbstractInsnNode call : superCalls) {
      method.instructions.insert(call, enter());
    }
    if (!constructor) {
      method.instructions.insert(enter());
    }
    if (method.tryCatchBlocks.size() > ownHandlers) {
      appendHandler();
    }
    method.maxStack = method.maxStack + 2;
  }

  /** Each return gets its own exit, because their stacks may differ. */
  private void insertExits(Regions regions) {
    AbstractInsnNode[] original = method.instructions.toArray();
    for (int i = 0; i < original.length; i++) {
      AbstractInsnNode instruction = original[i];
      if (Regions.isReturn(instruction.getOpcode())) {
        endRange();
        method.instructions.insertBefore(instruction, exit());
      } else if (instruction.getOpcode() >= 0 && !regions.isFree(i)) {
        endRange();
      } else if (Regions.mayThrow(instruction.getOpcode())) {
        firstInRange = firstInRange == null ? instruction : firstInRange;
        lastInRange = instruction;
      }
    }
    endRange();
  }

  /**
   * A range spans no more than what can throw, as the verifier pays for each instruction in it. It
   * goes last in the table, so the method's own handlers come first.
   */
  private void endRange() {
    if (firstInRange != null) {
      LabelNode start = new LabelNode();
      LabelNode end = new LabelNode();
      method.instructions.insertBefore(firstInRange, start);
      method.instructions.insert(lastInRange, end);
      method.tryCatchBlocks.add(new TryCatchBlockNode(start, end, handler, null));
      firstInRange = null;
    }
  }

  private void appendHandler() {
    method.instructions.add(handler);
    if ((owner.version & 0xffff) >= Opcodes.V1_6) {
      Object[] stack = {"java/lang/Throwable"};
      FrameNode frame = new FrameNode(Opcodes.F_NEW, 0, new Object[0], 1, stack);
      token.addTo(frame);
      method.instructions.add(frame);
    }
    method.instructions.add(exit());
    method.instructions.add(new InsnNode(Opcodes.ATHROW));
  }

  private InsnList enter() {
    InsnList code = new InsnList();
    // The constant pool has both texts already, unless the method is overloaded.
    code.add(new LdcInsnNode(owner.name));
    code.add(new LdcInsnNode(nameInClass));
    code.add(
        probe(isSuspendFunction() ? "resume" : "enter", "(Ljava/lang/String;Ljava/lang/String;)I"));
    code.add(new VarInsnNode(Opcodes.ISTORE, token.slot));
    return code;
  }

  private InsnList exit() {
    InsnList code = new InsnList();
    code.add(new VarInsnNode(Opcodes.ILOAD, token.slot));
    code.add(probe("exit", "(I)V"));
    return code;
  }

  private static MethodInsnNode probe(String name, String descriptor) {
    return new MethodInsnNode(Opcodes.INVOKESTATIC, PROBE, name, descriptor, false);
  }

  /** Kotlin calls these again for each resume, and they return at each suspension. */
  private boolean isSuspendFunction() {
    return method.name.equals("invokeSuspend")
        ? owner.superName.startsWith("kotlin/coroutines/jvm/internal/")
        : method.desc.endsWith("Lkotlin/coroutines/Continuation;)Ljava/lang/Object;");
  }
}
