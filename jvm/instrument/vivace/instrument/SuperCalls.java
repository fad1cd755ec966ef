package vivace.instrument;

import java.util.HashSet;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.BasicInterpreter;
import org.objectweb.asm.tree.analysis.BasicValue;
import org.objectweb.asm.tree.analysis.Frame;

/** Finds a constructor's calls to super() or this() by following the value of {@code this}. */
final class SuperCalls extends BasicInterpreter {
  private static final BasicValue THIS = new BasicValue(Type.getObjectType("this"));

  private SuperCalls() {
    super(Opcodes.ASM9);
  }

  @Override
  public BasicValue newParameterValue(boolean isInstanceMethod, int local, Type type) {
    return local == 0 ? THIS : newValue(type);
  }

  @Override
  public BasicValue merge(BasicValue first, BasicValue second) {
    boolean references = first.isReference() && second.isReference();
    return references && first != second ? BasicValue.REFERENCE_VALUE : super.merge(first, second);
  }

  /** There are several where branches choose between them, as Groovy's do. */
  static Set<AbstractInsnNode> find(String owner, MethodNode constructor) throws AnalyzerException {
    Set<AbstractInsnNode> calls = new HashSet<>();
    boolean createsObjects = false;
    for (AbstractInsnNode instruction : constructor.instructions) {
      createsObjects |= instruction.getOpcode() == Opcodes.NEW;
      if (instruction instanceof MethodInsnNode
          && ((MethodInsnNode) instruction).name.equals("<init>")) {
        calls.add(instruction);
      }
    }
    if (!createsObjects) {
      return calls;
    }
    Frame<BasicValue>[] frames = new Analyzer<>(new SuperCalls()).analyze(owner, constructor);
    Set<AbstractInsnNode> onThis = new HashSet<>();
    for (AbstractInsnNode call : calls) {
      Frame<BasicValue> frame = frames[constructor.instructions.indexOf(call)];
      int arguments = Type.getArgumentTypes(((MethodInsnNode) call).desc).length;
      if (frame != null && frame.getStack(frame.getStackSize() - arguments - 1) == THIS) {
        onThis.add(call);
      }
    }
    return onThis;
  }
}
