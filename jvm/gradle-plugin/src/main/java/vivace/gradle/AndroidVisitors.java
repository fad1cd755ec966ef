package vivace.gradle;

import com.android.build.api.instrumentation.AsmClassVisitorFactory;
import com.android.build.api.instrumentation.ClassContext;
import com.android.build.api.instrumentation.ClassData;
import com.android.build.api.instrumentation.InstrumentationParameters;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.Map;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import vivace.instrument.Instrumenter;
import vivace.instrument.Rules;
import vivace.instrument.ThreadClasses;

/** Adapts AGP's stream of visits to the instrumenter, which takes whole classes. */
public abstract class AndroidVisitors implements AsmClassVisitorFactory<AndroidVisitors.Options> {
  private static final long serialVersionUID = 1;

  private static volatile Map.Entry<String, Rules> lastParsed = Map.entry("", new Rules());

  /** What the result depends on, apart from the class. */
  public interface Options extends InstrumentationParameters {
    @Input
    Property<String> getRules();
  }

  @Override
  public boolean isInstrumentable(ClassData data) {
    return rules().mayChange(data.getClassName());
  }

  @Override
  public ClassVisitor createClassVisitor(ClassContext context, ClassVisitor next) {
    ClassWriter collector = new ClassWriter(0);
    return new ClassVisitor(getInstrumentationContext().getApiVersion().get(), collector) {
      @Override
      public void visitEnd() {
        String name = context.getCurrentClassData().getClassName();
        byte[] bytes = collector.toByteArray();
        Instrumenter instrumenter = new Instrumenter(rules());
        byte[] probed = instrumenter.instrument(bytes, name, new Hierarchy(context, bytes));
        InstrumentDependency.warn(instrumenter.report());
        new ClassReader(probed != null ? probed : bytes).accept(next, ClassReader.EXPAND_FRAMES);
      }
    };
  }

  /** AGP asks once for each class, and a rules file may be long. */
  private Rules rules() {
    String text = getParameters().get().getRules().get();
    Map.Entry<String, Rules> parsed = lastParsed;
    if (!parsed.getKey().equals(text)) {
      parsed = Map.entry(text, VivaceExtension.parse(text));
      lastParsed = parsed;
    }
    return parsed.getValue();
  }

  /** AGP tells other classes' superclasses but not their methods. That will do for a final one. */
  private static final class Hierarchy extends ThreadClasses {
    private final ClassContext context;
    private final byte[] current;

    Hierarchy(ClassContext context, byte[] current) {
      this.context = context;
      this.current = current;
    }

    @Override
    protected InputStream open(String path) {
      String own = context.getCurrentClassData().getClassName().replace('.', '/') + ".class";
      return path.equals(own) ? new ByteArrayInputStream(current) : null;
    }

    @Override
    protected boolean inherits(String className, String name, String descriptor) {
      if (super.inherits(className, name, descriptor)) {
        return true;
      }
      boolean isFinal = name.equals("join") && descriptor.endsWith("V");
      ClassData data = isFinal ? context.loadClassData(className.replace('/', '.')) : null;
      return data != null && data.getSuperClasses().contains("java.lang.Thread");
    }
  }
}
