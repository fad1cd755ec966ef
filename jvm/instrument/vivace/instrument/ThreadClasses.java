package vivace.instrument;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** Tells whether a call such as {@code worker.join()} reaches the method of Thread. */
public abstract class ThreadClasses {
  private static final int MAX_DEPTH = 100; // a corrupt hierarchy may have a cycle
  private static final List<String> PLATFORM_THREADS =
      Arrays.asList(
          "java/lang/Thread",
          "java/util/concurrent/ForkJoinWorkerThread",
          "android/os/HandlerThread");

  /** Opens a file such as {@code com/example/Worker.class}, or returns null if it is unknown. */
  protected abstract InputStream open(String path) throws IOException;

  /** Whether a class that is not part of the platform inherits the method from Thread. */
  protected boolean inherits(String className, String name, String descriptor) {
    for (int depth = 0; className != null && depth < MAX_DEPTH; depth++) {
      if (PLATFORM_THREADS.contains(className)) {
        return true;
      }
      ClassNode node = read(className);
      if (node == null) {
        return false;
      }
      for (MethodNode method : node.methods) {
        if (method.name.equals(name) && method.desc.equals(descriptor)) {
          return false;
        }
      }
      className = node.superName;
    }
    return false;
  }

  private ClassNode read(String className) {
    try (InputStream input = open(className + ".class")) {
      ClassFile file = input == null ? null : new ClassFile(ClassFile.readBytes(input));
      return file == null || !file.hasKnownVersion() ? null : file.parse(ClassReader.SKIP_CODE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (RuntimeException corrupt) {
      return null; // it is reported under its own name when its turn comes
    }
  }
}
