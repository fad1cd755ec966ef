package vivace.gradle;

import com.android.build.api.instrumentation.InstrumentationScope;
import com.android.build.api.variant.ApplicationAndroidComponentsExtension;
import com.android.build.api.variant.ApplicationVariant;
import java.util.Set;
import kotlin.Unit;
import org.gradle.api.Action;
import org.gradle.api.Project;

/** Hands the instrumenter to the Android Gradle plugin, which runs it incrementally. */
final class AndroidProjects {
  private AndroidProjects() {}

  static void configure(Project project, VivaceExtension extension) {
    ApplicationAndroidComponentsExtension android =
        project.getExtensions().getByType(ApplicationAndroidComponentsExtension.class);
    Action<ApplicationVariant> action =
        variant -> {
          Set<String> chosen = extension.getVariants().get();
          if (chosen.contains(variant.getName()) || chosen.contains(variant.getBuildType())) {
            instrument(project, extension, variant);
          }
        };
    android.onVariants(android.selector().all(), action);
  }

  private static void instrument(
      Project project, VivaceExtension extension, ApplicationVariant variant) {
    variant
        .getRuntimeConfiguration()
        .getDependencies()
        .add(project.getDependencies().create(extension.getRuntime()));
    variant
        .getInstrumentation()
        .transformClassesWith(
            AndroidVisitors.class,
            InstrumentationScope.ALL,
            options -> {
              options.getRules().set(extension.rulesText(project.getProviders()));
              return Unit.INSTANCE;
            });
  }
}
