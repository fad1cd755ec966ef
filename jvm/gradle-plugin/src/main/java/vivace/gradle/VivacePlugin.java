package vivace.gradle;

import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.tasks.TaskProvider;

/** Instruments a Java, Kotlin or Android application and its dependencies. */
public final class VivacePlugin implements Plugin<Project> {
  @Override
  public void apply(Project project) {
    VivaceExtension extension = project.getExtensions().create("vivace", VivaceExtension.class);
    project
        .getPluginManager()
        .withPlugin(
            "java",
            plugin -> {
              addRuntime(project, extension, "vivace-runtime.jar");
              JvmProjects.configure(project, extension);
            });
    project
        .getPluginManager()
        .withPlugin(
            "com.android.application",
            plugin -> {
              addRuntime(project, extension, "vivace-runtime.aar");
              AndroidProjects.configure(project, extension);
            });
  }

  private static void addRuntime(Project project, VivaceExtension extension, String name) {
    TaskProvider<UnpackRuntime> unpack =
        project.getTasks().register("unpackVivaceRuntime", UnpackRuntime.class);
    unpack.configure(
        task ->
            task.getOutput().set(project.getLayout().getBuildDirectory().file("vivace/" + name)));
    extension.getRuntime().from(unpack.flatMap(UnpackRuntime::getOutput));
  }
}
