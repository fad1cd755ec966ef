package vivace.instrument;

import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.analysis.AnalyzerException;

/** Adds probes to classes: bytes in, bytes out. An instance serves one thread. */
public final class Instrumenter {
  private final Rules rules;
  private final Report report = new Report();

  public Instrumenter(Rules rules) {
    this.rules = rules;
  }

  public Report report() {
    return report;
  }

  /** Whether a file in a jar or a folder is meant to be a class. macOS adds "._NAME" files. */
  public static boolean isClassFile(String path) {
    return path.endsWith(".class") && !path.startsWith("._", path.lastIndexOf('/') + 1);
  }

  /**
   * Returns the class with probes, or null if it stays as it is. Messages call it {@code label}.
   *
   * @throws InstrumentException if the class is corrupt
   */
  public byte[] instrument(byte[] bytes, String label, ThreadClasses threads) {
    try {
      ClassFile file = new ClassFile(bytes);
      if (!file.hasKnownVersion()) {
        report.warnings.add("skipped " + label + ": unknown class version " + file.majorVersion());
        return null;
      }
      if (!rules.mayChange(file.name())) {
        return null;
      }
      if (file.refersTo(MethodProbes.PROBE) || file.refersTo(WaitSites.WAITS)) {
        report.alreadyInstrumented++;
        return null;
      }
      return rewriteWithinLimits(file, threads);
    } catch (UncheckedIOException e) {
      throw new InstrumentException(label + ": " + e.getCause());
    } catch (RuntimeException | AssertionError e) {
      throw new InstrumentException(label + ": not a valid class file (" + e + ")");
    }
  }

  private byte[] rewriteWithinLimits(ClassFile file, ThreadClasses threads) {
    Set<String> tooLarge = new HashSet<>();
    while (true) {
      Report attempt = new Report();
      try {
        byte[] bytes = rewrite(file, threads, tooLarge, attempt);
        report.add(attempt);
        return bytes;
      } catch (MethodTooLargeException e) {
        if (!tooLarge.add(e.getMethodName() + e.getDescriptor())) {
          throw e;
        }
      } catch (ClassTooLargeException e) {
        report.warnings.add("skipped " + file.name() + ": probes would overflow its constant pool");
        return null;
      }
    }
  }

  private byte[] rewrite(
      ClassFile file, ThreadClasses threads, Set<String> tooLarge, Report attempt) {
    ClassNode owner = file.parse(ClassReader.EXPAND_FRAMES);
    for (MethodIdentity method : MethodIdentity.allOf(owner)) {
      MethodNode node = method.node;
      if (tooLarge.contains(node.name + node.desc)) {
        attempt.warnings.add("skipped " + method.sliceName + ": probes would take it past 64 KB");
      } else if (wantsProbes(method)) {
        try {
          new MethodProbes(owner, method).insert();
          attempt.methods++;
        } catch (AnalyzerException e) {
          attempt.warnings.add("skipped " + method.sliceName + ": " + e.getMessage());
        }
      }
      if (rules.selectsWaitsIn(method)) {
        attempt.waits += WaitSites.redirect(node, threads);
      }
    }
    if (attempt.methods + attempt.waits == 0) {
      return null;
    }
    attempt.classes++;
    return file.write(owner);
  }

  private boolean wantsProbes(MethodIdentity method) {
    return method.node.instructions.size() > 0
        && rules.selects(method)
        && (!TrivialMethods.isTrivial(method.node) || rules.selectsEvenIfTrivial(method));
  }
}
