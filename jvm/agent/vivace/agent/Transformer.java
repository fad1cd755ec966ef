package vivace.agent;

import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import vivace.instrument.InstrumentException;
import vivace.instrument.Instrumenter;
import vivace.instrument.Rules;
import vivace.instrument.ThreadClasses;

/** Instruments an application's classes as they load. The JDK's stay as they are. */
final class Transformer implements ClassFileTransformer {
  private final Rules rules;
  private final ClassLoader platform = ClassLoader.getSystemClassLoader().getParent();
  private final Map<ClassLoader, Boolean> seesRuntime =
      Collections.synchronizedMap(new WeakHashMap<>());
  private volatile boolean hasMatched;

  Transformer(Rules rules) {
    this.rules = rules;
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
    if (loader == null || name == null || isPlatform(loader, name)) {
      return null;
    }
    String className = name.replace('/', '.');
    if (!rules.mayChange(className)) {
      return null;
    }
    hasMatched = true;
    if (!seesRuntime(loader)) {
      return null;
    }
    Instrumenter instrumenter = new Instrumenter(rules);
    try {
      return instrumenter.instrument(bytes, className, new LoaderClasses(loader));
    } catch (InstrumentException e) { // the JVM would swallow it
      warn(e.getMessage());
      return null;
    } finally {
      for (String warning : instrumenter.report().warnings) {
        warn(warning);
      }
    }
  }

  /** A shutdown hook, for rules that name the wrong package. */
  Thread warningOfNoMatch() {
    return new Thread("vivace-agent") {
      @Override
      public void run() {
        if (!hasMatched) {
          warn("the rules matched no class that was loaded");
        }
      }
    };
  }

  private boolean isPlatform(ClassLoader loader, String name) {
    return loader == platform
        || name.startsWith("jdk/internal/")
        || name.startsWith("sun/reflect/");
  }

  /** Probes in the classes of a loader that hides the runtime would throw. */
  private boolean seesRuntime(ClassLoader loader) {
    Boolean sees = seesRuntime.get(loader);
    if (sees == null) {
      try {
        Class.forName("vivace.runtime.Probe", false, loader);
        sees = true;
      } catch (ClassNotFoundException | LinkageError e) {
        warn(
            "skipped the classes of a "
                + loader.getClass().getName()
                + ": it hides vivace.runtime");
        sees = false;
      }
      seesRuntime.put(loader, sees);
    }
    return sees;
  }

  private static void warn(String message) {
    System.err.println("vivace: warning: " + message);
  }

  private static final class LoaderClasses extends ThreadClasses {
    private final ClassLoader loader;

    LoaderClasses(ClassLoader loader) {
      this.loader = loader;
    }

    @Override
    protected InputStream open(String path) {
      return loader.getResourceAsStream(path);
    }
  }
}
