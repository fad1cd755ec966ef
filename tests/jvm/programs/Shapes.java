import java.nio.file.Files;
import java.nio.file.Path;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Writes classes that javac would never make, each with a main method, into a folder. */
public class Shapes implements Opcodes {
  private static Path folder;
  private final String name;
  private final ClassWriter writer;
  private MethodVisitor code;

  Shapes(String name, int version) {
    this.name = name;
    writer =
        new ClassWriter(version < V1_6 ? ClassWriter.COMPUTE_MAXS : ClassWriter.COMPUTE_FRAMES);
    writer.visit(version, ACC_PUBLIC, name, null, "java/lang/Object", null);
  }

  public static void main(String[] arguments) throws Exception {
    folder = Path.of(arguments[0]);
    new Shapes("ReusedLocals", V1_8).reusedLocals().save();
    new Shapes("UnevenStacks", V1_8).unevenStacks().save();
    new Shapes("TwoSuperCalls", V1_8).twoSuperCalls().save();
    new Shapes("KotlinLock", V1_8).kotlinLock().save();
    new Shapes("UnpairedLock", V1_8).unpairedLock().save();
    new Shapes("Subroutine", V1_4).subroutine().save();
    new Shapes("Huge", V1_8).huge().save();
    new Shapes("FarBranch", V17).farBranch().save();
    new Shapes("SameButForResult", V1_8).sameButForResult().save();
  }

  /** A long lies across the last argument's slot and the next. */
  Shapes reusedLocals() {
    begin("run", "(I)V");
    Label join = new Label();
    code.visitVarInsn(ILOAD, 0);
    emit(LCONST_1);
    code.visitVarInsn(LSTORE, 0);
    code.visitJumpInsn(IFEQ, join);
    work();
    code.visitLabel(join);
    code.visitVarInsn(LLOAD, 0);
    return emit(POP2, RETURN);
  }

  Shapes unevenStacks() {
    begin("run", "(I)V");
    Label deep = jumpIfArgument();
    emit(RETURN);
    code.visitLabel(deep);
    return emit(LCONST_0, ACONST_NULL, ICONST_1, RETURN);
  }

  /** Makes an Object before super(), picks one of two calls, and then overwrites {@code this}. */
  Shapes twoSuperCalls() {
    code = writer.visitMethod(0, "<init>", "(I)V", null, null);
    Label other = new Label();
    Label done = new Label();
    newObject();
    emit(POP);
    code.visitVarInsn(ALOAD, 0);
    code.visitVarInsn(ILOAD, 1);
    code.visitJumpInsn(IFNE, other);
    initObject();
    code.visitJumpInsn(GOTO, done);
    code.visitLabel(other);
    initObject();
    code.visitLabel(done);
    newObject();
    code.visitVarInsn(ASTORE, 0);
    emit(RETURN).begin("run", "(I)V");
    code.visitTypeInsn(NEW, name);
    code.visitVarInsn(ILOAD, 0);
    code.visitMethodInsn(INVOKESPECIAL, name, "<init>", "(I)V", false);
    return emit(RETURN);
  }

  /** kotlinc's {@code try { synchronized(o) { ... } } catch (e: Exception) {}}. */
  Shapes kotlinLock() {
    begin("run", "(I)V");
    Label start = new Label();
    Label locked = new Label();
    Label unlock = new Label();
    Label onThrow = new Label();
    Label caught = new Label();
    code.visitTryCatchBlock(locked, unlock, onThrow, null);
    code.visitTryCatchBlock(start, caught, caught, "java/lang/Exception");
    code.visitLabel(start);
    newObject();
    emit(DUP).code.visitVarInsn(ASTORE, 1);
    emit(MONITORENTER).code.visitLabel(locked);
    emit(ICONST_1).code.visitVarInsn(ILOAD, 0);
    emit(IDIV, POP).code.visitLabel(unlock);
    code.visitVarInsn(ALOAD, 1);
    emit(MONITOREXIT, RETURN).code.visitLabel(onThrow);
    code.visitVarInsn(ALOAD, 1);
    emit(MONITOREXIT, ATHROW).code.visitLabel(caught);
    return emit(RETURN);
  }

  Shapes unpairedLock() {
    begin("lock", "(Ljava/lang/Object;)V").code.visitVarInsn(ALOAD, 0);
    return emit(MONITORENTER).work().emit(RETURN).begin("run", "(I)V").work().emit(RETURN);
  }

  Shapes subroutine() {
    begin("run", "(I)V");
    Label subroutine = new Label();
    code.visitJumpInsn(JSR, subroutine);
    emit(RETURN).code.visitLabel(subroutine);
    code.visitVarInsn(ASTORE, 1);
    work().code.visitVarInsn(RET, 1);
    return this;
  }

  Shapes huge() {
    begin("<clinit>", "()V").work().pad(65_530 - 4).emit(RETURN);
    return begin("run", "(I)V").work().emit(RETURN);
  }

  /** The exit before the first return takes the jump over it past 32,767 bytes. */
  Shapes farBranch() {
    begin("run", "(I)V");
    Label far = jumpIfArgument();
    pad(Short.MAX_VALUE - 4).emit(RETURN).code.visitLabel(far);
    return work().emit(RETURN);
  }

  Shapes sameButForResult() {
    begin("a", "()I").work().emit(ICONST_0, IRETURN);
    begin("a", "()J").work().emit(LCONST_0, LRETURN);
    begin("run", "(I)V");
    code.visitMethodInsn(INVOKESTATIC, name, "a", "()I", false);
    code.visitMethodInsn(INVOKESTATIC, name, "a", "()J", false);
    return emit(RETURN);
  }

  /** Adds a main method that calls run(0) and run(1). */
  void save() throws Exception {
    begin("main", "([Ljava/lang/String;)V");
    for (int constant : new int[] {ICONST_0, ICONST_1}) {
      emit(constant).code.visitMethodInsn(INVOKESTATIC, name, "run", "(I)V", false);
    }
    emit(RETURN).code.visitMaxs(0, 0);
    Files.write(folder.resolve(name + ".class"), writer.toByteArray());
  }

  private Shapes begin(String method, String descriptor) {
    if (code != null) {
      code.visitMaxs(0, 0);
    }
    code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, method, descriptor, null, null);
    return this;
  }

  private Shapes emit(int... opcodes) {
    for (int opcode : opcodes) {
      code.visitInsn(opcode);
    }
    return this;
  }

  private Shapes pad(int bytes) {
    return emit(new int[bytes]); // NOP is 0
  }

  private Shapes work() {
    code.visitMethodInsn(INVOKESTATIC, "java/lang/Thread", "yield", "()V", false);
    return this;
  }

  private Label jumpIfArgument() {
    Label target = new Label();
    code.visitVarInsn(ILOAD, 0);
    code.visitJumpInsn(IFNE, target);
    return target;
  }

  private void newObject() {
    code.visitTypeInsn(NEW, "java/lang/Object");
    emit(DUP).initObject();
  }

  private void initObject() {
    code.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
  }
}
