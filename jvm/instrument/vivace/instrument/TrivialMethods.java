package vivace.instrument;

import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Recognizes methods in which no time can hide. */
final class TrivialMethods {
  private static final String[] ACCESSOR_VERBS = {"get", "is", "has", "set"};

  private TrivialMethods() {}

  /** Getters, setters, empty methods, and constructors that only store their arguments. */
  static boolean isTrivial(MethodNode method) {
    return onlyMovesValues(method, method.name.equals("<init>") ? 1 : 0)
        || (isNamedAsAccessor(method.name) && runsStraightThrough(method));
  }

  private static boolean isNamedAsAccessor(String name) {
    for (String verb : ACCESSOR_VERBS) {
      if (name.startsWith(verb)
          && (name.equals(verb) || Character.isUpperCase(name.charAt(verb.length())))) {
        return true;
      }
    }
    return false;
  }

  /** It may compute, index an array and branch forward, but not call, allocate, lock or loop. */
  private static boolean runsStraightThrough(MethodNode method) {
    InsnList code = method.instructions;
    for (AbstractInsnNode instruction : code) {
      int opcode = instruction.getOpcode();
      if (instruction instanceof JumpInsnNode) {
        if (code.indexOf(((JumpInsnNode) instruction).label) < code.indexOf(instruction)) {
          return false;
        }
      } else if (opcode > Opcodes.DCMPG
          && !movesValue(opcode)
          && opcode != Opcodes.ARRAYLENGTH
          && opcode != Opcodes.INSTANCEOF) {
        return false;
      }
    }
    return method.tryCatchBlocks.isEmpty();
  }

  /** Bridges and accessors. Flags alone do not tell, as optimizers inline real code into them. */
  static boolean isGeneratedForwarder(MethodNode method) {
    boolean accessor =
        (method.access & Opcodes.ACC_SYNTHETIC) != 0
            && (method.name.startsWith("access$") || method.name.equals("<init>"));
    return (accessor || (method.access & Opcodes.ACC_BRIDGE) != 0) && onlyMovesValues(method, 1);
  }

  private static boolean onlyMovesValues(MethodNode method, int allowedCalls) {
    int calls = 0;
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof MethodInsnNode) {
        MethodInsnNode call = (MethodInsnNode) instruction;
        if (WaitSites.mayWait(call) || (!isKotlinNullCheck(call) && ++calls > allowedCalls)) {
          return false;
        }
      } else if (!movesValue(instruction.getOpcode())) {
        return false;
      }
    }
    return true;
  }

  private static boolean isKotlinNullCheck(MethodInsnNode call) {
    return call.owner.equals("kotlin/jvm/internal/Intrinsics") && call.name.startsWith("check");
  }

  private static boolean movesValue(int opcode) {
    return opcode <= Opcodes.ALOAD // labels, constants and loads
        || (opcode >= Opcodes.POP && opcode <= Opcodes.SWAP)
        || (opcode >= Opcodes.IRETURN && opcode <= Opcodes.PUTFIELD)
        || opcode == Opcodes.CHECKCAST;
  }
}
