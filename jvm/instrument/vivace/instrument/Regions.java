package vivace.instrument;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.analysis.AnalyzerException;

/**
 * Tells which instructions run after super() and with no monitor held. Only those may carry a probe
 * or lie under its handler: the JVM's verifier demands the first, and ART's verifier and HotSpot's
 * compilers the second.
 */
final class Regions {
  // Any other state is the number of monitors held.
  private static final int UNREACHED = -2;
  private static final int BEFORE_SUPER = -1;

  private final MethodNode method;
  private final InsnList code;
  private final Set<AbstractInsnNode> superCalls;
  private final int[] states;
  private final Deque<Integer> pending = new ArrayDeque<>();

  Regions(MethodNode method, Set<AbstractInsnNode> superCalls) throws AnalyzerException {
    this.method = method;
    this.superCalls = superCalls;
    code = method.instructions;
    states = new int[code.size()];
    boolean constructor = method.name.equals("<init>");
    if (constructor || usesMonitors()) {
      Arrays.fill(states, UNREACHED);
      reach(code.getFirst(), constructor ? BEFORE_SUPER : 0);
      while (!pending.isEmpty()) {
        follow(pending.pop());
      }
    }
  }

  boolean isFree(int index) {
    return states[index] == 0;
  }

  static boolean isReturn(int opcode) {
    return opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN;
  }

  private boolean usesMonitors() {
    for (AbstractInsnNode instruction : code) {
      if (instruction.getOpcode() == Opcodes.MONITORENTER) {
        return true;
      }
    }
    return false;
  }

  private void follow(int index) throws AnalyzerException {
    AbstractInsnNode instruction = code.get(index);
    int opcode = instruction.getOpcode();
    if (mayThrow(opcode)) {
      reachHandlers(index);
    }
    int state = stateAfter(instruction, states[index]);
    if (instruction instanceof TableSwitchInsnNode) {
      TableSwitchInsnNode table = (TableSwitchInsnNode) instruction;
      reachCases(table.labels, table.dflt, state);
    } else if (instruction instanceof LookupSwitchInsnNode) {
      LookupSwitchInsnNode lookup = (LookupSwitchInsnNode) instruction;
      reachCases(lookup.labels, lookup.dflt, state);
    } else if (instruction instanceof JumpInsnNode) {
      reach(((JumpInsnNode) instruction).label, state);
      if (opcode != Opcodes.GOTO) {
        reach(instruction.getNext(), state);
      }
    } else if (!isReturn(opcode) && opcode != Opcodes.ATHROW && opcode != Opcodes.RET) {
      reach(instruction.getNext(), state);
    }
  }

  private int stateAfter(AbstractInsnNode instruction, int state) throws AnalyzerException {
    int opcode = instruction.getOpcode();
    if (state == BEFORE_SUPER) {
      return superCalls.contains(instruction) ? 0 : BEFORE_SUPER;
    }
    if ((opcode == Opcodes.MONITOREXIT && state == 0) || (isReturn(opcode) && state > 0)) {
      throw unstructured();
    }
    return state + (opcode == Opcodes.MONITORENTER ? 1 : opcode == Opcodes.MONITOREXIT ? -1 : 0);
  }

  /** As verifiers see it: a monitorexit that pairs with a monitorenter does not throw. */
  static boolean mayThrow(int opcode) {
    return opcode == Opcodes.LDC
        || (opcode >= Opcodes.IALOAD && opcode <= Opcodes.SALOAD)
        || (opcode >= Opcodes.IASTORE && opcode <= Opcodes.SASTORE)
        || (opcode >= Opcodes.IDIV && opcode <= Opcodes.LREM)
        || (opcode >= Opcodes.GETSTATIC && opcode <= Opcodes.MONITORENTER)
        || opcode == Opcodes.MULTIANEWARRAY;
  }

  private void reachHandlers(int index) throws AnalyzerException {
    for (TryCatchBlockNode block : method.tryCatchBlocks) {
      if (code.indexOf(block.start) < index && index < code.indexOf(block.end)) {
        reach(block.handler, states[index]);
        if (block.type == null || block.type.equals("java/lang/Throwable")) {
          return;
        }
      }
    }
  }

  private void reachCases(List<LabelNode> cases, LabelNode otherwise, int state)
      throws AnalyzerException {
    for (LabelNode label : cases) {
      reach(label, state);
    }
    reach(otherwise, state);
  }

  private void reach(AbstractInsnNode instruction, int state) throws AnalyzerException {
    int index = code.indexOf(instruction);
    if (states[index] == UNREACHED) {
      states[index] = state;
      pending.push(index);
    } else if (states[index] != state) {
      throw unstructured();
    }
  }

  private static AnalyzerException unstructured() {
    return new AnalyzerException(null, "its monitors do not pair");
  }
}
