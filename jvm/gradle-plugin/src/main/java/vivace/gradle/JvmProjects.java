package vivace.gradle;

import static org.gradle.api.artifacts.type.ArtifactTypeDefinition.ARTIFACT_TYPE_ATTRIBUTE;

import java.io.File;
import java.util.List;
import org.gradle.api.Project;
import org.gradle.api.artifacts.Configuration;
import org.gradle.api.file.Directory;
import org.gradle.api.file.DuplicatesStrategy;
import org.gradle.api.file.FileCollection;
import org.gradle.api.plugins.JavaApplication;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.JavaExec;
import org.gradle.api.tasks.SourceSet;
import org.gradle.api.tasks.SourceSetContainer;
import org.gradle.api.tasks.Sync;
import org.gradle.api.tasks.TaskProvider;

/**
 * Gives each chosen source set an instrumented copy of its runtime class path. Compile class paths
 * and published jars stay as they are: kotlinc would inline probes, and users would need the
 * runtime.
 */
final class JvmProjects {
  private static final String INSTRUMENTED = "vivace-instrumented";

  private final Project project;
  private final VivaceExtension extension;
  private final Provider<String> rules;

  private JvmProjects(Project project, VivaceExtension extension) {
    this.project = project;
    this.extension = extension;
    rules = extension.rulesText(project.getProviders());
  }

  static void configure(Project project, VivaceExtension extension) {
    JvmProjects jvm = new JvmProjects(project, extension);
    List.of("jar", "directory").forEach(jvm::registerTransform);
    project.afterEvaluate(
        evaluated ->
            project
                .getExtensions()
                .getByType(SourceSetContainer.class)
                .matching(set -> extension.getVariants().get().contains(set.getName()))
                .all(jvm::addTasks));
  }

  private void registerTransform(String artifactType) {
    project
        .getDependencies()
        .registerTransform(
            InstrumentDependency.class,
            transform -> {
              transform.getFrom().attribute(ARTIFACT_TYPE_ATTRIBUTE, artifactType);
              transform.getTo().attribute(ARTIFACT_TYPE_ATTRIBUTE, INSTRUMENTED);
              transform.getParameters().getRules().set(rules);
            });
  }

  private void addTasks(SourceSet set) {
    Configuration dependencies =
        project.getConfigurations().getByName(set.getRuntimeClasspathConfigurationName());
    FileCollection instrumented =
        dependencies
            .getIncoming()
            .artifactView(
                view -> view.getAttributes().attribute(ARTIFACT_TYPE_ATTRIBUTE, INSTRUMENTED))
            .getFiles();
    Provider<Directory> classes =
        addClassesTask(set, set.getRuntimeClasspath().minus(dependencies))
            .flatMap(InstrumentClasses::getOutput);
    FileCollection classPath = project.files(classes, extension.getRuntime(), instrumented);

    addInstallTask(set, classPath);
    JavaApplication application = project.getExtensions().findByType(JavaApplication.class);
    if (application != null && SourceSet.isMain(set)) {
      addRunTask(application, classPath);
    }
  }

  private TaskProvider<InstrumentClasses> addClassesTask(SourceSet set, FileCollection folders) {
    String name = set.getTaskName("instrument", "Classes");
    Provider<Directory> work = project.getLayout().getBuildDirectory().dir("vivace/" + name);
    return project
        .getTasks()
        .register(
            name,
            InstrumentClasses.class,
            task -> {
              task.getFolders().from(folders);
              task.getRules().set(rules);
              task.getOutput().set(work.map(folder -> folder.dir("classes")));
              task.getDependents().set(work.map(folder -> folder.file("dependents.txt")));
            });
  }

  private void addInstallTask(SourceSet set, FileCollection classPath) {
    project
        .getTasks()
        .register(
            set.getTaskName("install", "Traced"),
            Sync.class,
            task -> {
              task.setGroup("vivace");
              task.setDescription("Gathers the instrumented classes and jars of " + set.getName());
              task.into(project.getLayout().getBuildDirectory().dir("traced/" + set.getName()));
              task.from(classPath.filter(File::isDirectory), copy -> copy.into("classes"));
              task.from(classPath.filter(JvmProjects::isLibrary), copy -> copy.into("lib"));
              task.from(extension.getRuntime(), copy -> copy.into("lib"));
              task.setDuplicatesStrategy(DuplicatesStrategy.FAIL);
            });
  }

  /** The runtime appears twice if the app also depends on it. */
  private static boolean isLibrary(File file) {
    return file.isFile() && !file.getName().equals("vivace-runtime.jar");
  }

  private void addRunTask(JavaApplication application, FileCollection classPath) {
    project
        .getTasks()
        .register(
            "runTraced",
            JavaExec.class,
            task -> {
              task.setGroup("vivace");
              task.setDescription("Runs the instrumented application");
              task.setClasspath(classPath);
              task.getMainClass().set(application.getMainClass());
              task.jvmArgs(application.getApplicationDefaultJvmArgs());
            });
  }
}
