package vivace.gradle;

import java.io.File;
import org.gradle.api.artifacts.transform.CacheableTransform;
import org.gradle.api.artifacts.transform.InputArtifact;
import org.gradle.api.artifacts.transform.TransformAction;
import org.gradle.api.artifacts.transform.TransformOutputs;
import org.gradle.api.artifacts.transform.TransformParameters;
import org.gradle.api.file.FileSystemLocation;
import org.gradle.api.logging.Logger;
import org.gradle.api.logging.Logging;
import org.gradle.api.provider.Property;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import vivace.instrument.Artifacts;
import vivace.instrument.Report;
import vivace.instrument.Rules;

/** Instruments one jar or folder of the runtime class path. Gradle keeps the result. */
@CacheableTransform
public abstract class InstrumentDependency
    implements TransformAction<InstrumentDependency.Options> {
  private static final Logger LOGGER = Logging.getLogger(VivacePlugin.class);

  /** What the result depends on, apart from the artifact. */
  public interface Options extends TransformParameters {
    @Input
    Property<String> getRules();
  }

  @InputArtifact
  @PathSensitive(PathSensitivity.RELATIVE)
  public abstract Provider<FileSystemLocation> getInput();

  @Override
  public void transform(TransformOutputs outputs) {
    File input = getInput().get().getAsFile();
    if (input.exists()) {
      File output = input.isFile() ? outputs.file(input.getName()) : outputs.dir("classes");
      Rules rules = VivaceExtension.parse(getParameters().getRules().get());
      log(input.getName(), Artifacts.instrument(rules, input.toPath(), output.toPath()));
    }
  }

  static void log(String subject, Report report) {
    warn(report);
    LOGGER.info("vivace: instrumented {}: {}", subject, report);
  }

  static void warn(Report report) {
    report.warnings.forEach(warning -> LOGGER.warn("vivace: {}", warning));
  }
}
