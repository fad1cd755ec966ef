package vivace.instrument;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.LocalVariableAnnotationNode;
import org.objectweb.asm.tree.LocalVariableNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * The local variable that holds a slice's token. It comes right after the arguments, so that each
 * frame still differs from the one before only at its end. Such frames take a few bytes, and the
 * verifier has few locals to compare with those of the handler.
 */
final class TokenLocal {
  final int slot;
  private final MethodNode method;

  TokenLocal(MethodNode method) {
    this.method = method;
    int withThis = Type.getArgumentsAndReturnSizes(method.desc) >> 2;
    int arguments = (method.access & Opcodes.ACC_STATIC) == 0 ? withThis : withThis - 1;
    slot = holdsWideValue(arguments - 1) ? method.maxLocals : arguments;
  }

  /** Optimizers reuse the slots of arguments, so a long can lie across the last one's end. */
  private boolean holdsWideValue(int first) {
    for (AbstractInsnNode instruction : method.instructions) {
      int opcode = instruction.getOpcode();
      boolean isWide = opcode == Opcodes.LSTORE || opcode == Opcodes.DSTORE;
      if (isWide && ((VarInsnNode) instruction).var == first) {
        return true;
      }
    }
    return false;
  }

  /** Moves the method's own variables out of the way. */
  void makeRoom() {
    method.maxLocals++;
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof VarInsnNode) {
        ((VarInsnNode) instruction).var = moved(((VarInsnNode) instruction).var);
      } else if (instruction instanceof IincInsnNode) {
        ((IincInsnNode) instruction).var = moved(((IincInsnNode) instruction).var);
      } else if (instruction instanceof FrameNode) {
        addTo((FrameNode) instruction);
      }
    }
    for (LocalVariableNode variable : orNone(method.localVariables)) {
      variable.index = moved(variable.index);
    }
    moveTargets(method.visibleLocalVariableAnnotations);
    moveTargets(method.invisibleLocalVariableAnnotations);
  }

  private int moved(int variable) {
    return variable < slot ? variable : variable + 1;
  }

  private void moveTargets(List<LocalVariableAnnotationNode> annotations) {
    for (LocalVariableAnnotationNode annotation : orNone(annotations)) {
      for (int i = 0; i < annotation.index.size(); i++) {
        annotation.index.set(i, moved(annotation.index.get(i)));
      }
    }
  }

  private static <T> List<T> orNone(List<T> list) {
    return list == null ? Collections.emptyList() : list;
  }

  /** Before super() there is no token yet. */
  void addTo(FrameNode frame) {
    List<Object> locals = new ArrayList<>(frame.local);
    int index = 0;
    for (int slots = 0; slots < slot; index++) {
      if (index == locals.size()) {
        locals.add(Opcodes.TOP);
      }
      Object type = locals.get(index);
      slots += Opcodes.LONG.equals(type) || Opcodes.DOUBLE.equals(type) ? 2 : 1;
    }
    locals.add(index, locals.contains(Opcodes.UNINITIALIZED_THIS) ? Opcodes.TOP : Opcodes.INTEGER);
    frame.local = locals;
  }
}
