package vivace.gradle;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.FileType;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.CacheableTask;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.TaskAction;
import org.gradle.work.FileChange;
import org.gradle.work.Incremental;
import org.gradle.work.InputChanges;
import vivace.instrument.Instrumenter;
import vivace.instrument.ThreadClasses;

/** Merges a project's class and resource folders into one, redoing only the files that changed. */
@CacheableTask
public abstract class InstrumentClasses extends DefaultTask {
  @Incremental
  @InputFiles
  @PathSensitive(PathSensitivity.RELATIVE)
  public abstract ConfigurableFileCollection getFolders();

  @Input
  public abstract Property<String> getRules();

  @OutputDirectory
  public abstract DirectoryProperty getOutput();

  /** Lists the classes whose result depends on other classes. They are redone every time. */
  @OutputFile
  public abstract RegularFileProperty getDependents();

  @TaskAction
  public void instrument(InputChanges changes) throws IOException {
    Path dependentsFile = getDependents().get().getAsFile().toPath();
    Set<String> stale = new TreeSet<>();
    if (changes.isIncremental()) {
      stale.addAll(Files.readAllLines(dependentsFile));
    }
    for (FileChange change : changes.getFileChanges(getFolders())) {
      if (change.getFileType() == FileType.FILE) {
        stale.add(change.getNormalizedPath());
      }
    }

    Instrumenter instrumenter = new Instrumenter(VivaceExtension.parse(getRules().get()));
    Set<String> dependents = new TreeSet<>();
    for (String path : stale) {
      update(path, instrumenter, dependents);
    }
    Files.write(dependentsFile, dependents);
    InstrumentDependency.log(getPath(), instrumenter.report());
  }

  private void update(String path, Instrumenter instrumenter, Set<String> dependents)
      throws IOException {
    Path source = find(path);
    Path target = getOutput().get().file(path).getAsFile().toPath();
    if (source == null) {
      Files.deleteIfExists(target);
      return;
    }
    ThreadClasses others =
        new ThreadClasses() {
          @Override
          protected InputStream open(String otherPath) throws IOException {
            dependents.add(path);
            Path other = find(otherPath);
            return other == null ? null : Files.newInputStream(other);
          }
        };
    byte[] bytes = Files.readAllBytes(source);
    byte[] probed =
        Instrumenter.isClassFile(path)
            ? instrumenter.instrument(bytes, source.toString(), others)
            : null;
    Files.createDirectories(target.getParent());
    Files.write(target, probed != null ? probed : bytes);
  }

  private Path find(String path) {
    for (File folder : getFolders()) {
      if (new File(folder, path).isFile()) {
        return folder.toPath().resolve(path);
      }
    }
    return null;
  }
}
