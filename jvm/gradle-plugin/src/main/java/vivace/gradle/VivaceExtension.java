package vivace.gradle;

import java.util.Set;
import javax.inject.Inject;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.RegularFile;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Provider;
import org.gradle.api.provider.ProviderFactory;
import org.gradle.api.provider.SetProperty;
import vivace.instrument.InstrumentException;
import vivace.instrument.Rules;

/** The {@code vivace} block of a build script. */
public abstract class VivaceExtension {
  @Inject
  public VivaceExtension() {
    getVariants().convention(Set.of("main", "debug"));
  }

  /** The source sets, or Android's variants or build types, to instrument. */
  public abstract SetProperty<String> getVariants();

  /** An optional rules file. */
  public abstract RegularFileProperty getRules();

  /** Rules beyond those of the file, a line each. */
  public abstract ListProperty<String> getExtraRules();

  /** The runtime's jar or aar, for code that calls vivace.Trace. */
  public abstract ConfigurableFileCollection getRuntime();

  public void include(String... patterns) {
    for (String pattern : patterns) {
      getExtraRules().add("include " + pattern);
    }
  }

  public void exclude(String... patterns) {
    for (String pattern : patterns) {
      getExtraRules().add("exclude " + pattern);
    }
  }

  /** All rules as one text, which makes a cache key that holds no path. */
  Provider<String> rulesText(ProviderFactory providers) {
    Provider<String> missing = getRules().map(VivaceExtension::refuseIfMissing).orElse("");
    return providers
        .fileContents(getRules())
        .getAsText()
        .orElse(missing)
        .zip(getExtraRules(), (file, lines) -> file + "\n" + String.join("\n", lines));
  }

  private static String refuseIfMissing(RegularFile file) {
    if (!file.getAsFile().isFile()) {
      throw new InstrumentException(file + ": no such rules file");
    }
    return "";
  }

  static Rules parse(String rulesText) {
    Rules rules = new Rules();
    rules.addText(rulesText, "vivace.rules");
    return rules;
  }
}
