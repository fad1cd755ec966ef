package vivace.gradle;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gradle.testkit.runner.BuildResult;
import org.gradle.testkit.runner.GradleRunner;
import org.gradle.testkit.runner.TaskOutcome;
import org.junit.Test;

/** One story on a Java and Kotlin project, since each fresh build costs many seconds. */
public class PluginTest {
  private static final String TASK = ":app:instrumentClasses";

  private Path project;

  @Test
  public void instrumentsAnAppAndItsDependencies() throws IOException {
    project = copySample("sample");
    BuildResult first = gradle("runTraced", "installTraced", "jar").build();
    assertTrue(first.getOutput().contains("hihi"));
    assertTrue(hasProbes("app/build/traced/main/classes/sample/GreetingKt.class"));
    assertFalse(hasProbes("app/build/classes/kotlin/main/sample/GreetingKt.class"));
    assertTrue(Files.exists(project.resolve("app/build/traced/main/lib/library.jar")));

    assertEquals(TaskOutcome.UP_TO_DATE, gradle("installTraced").build().task(TASK).getOutcome());

    redoesOnlyWhatChanged();
    comesFromTheCacheInAnotherFolder();
    honoursVariantsAndRefusesBadRules();
  }

  private void redoesOnlyWhatChanged() throws IOException {
    String main = "app/build/traced/main/classes/sample/Main.class";
    assertTrue(read(main).contains("vivace/runtime/Waits"));
    // Main's bytes stay the same, but what its call of join() means does not.
    edit("app/src/main/java/sample/Worker.java", "extends Thread {}", "{ void join() {} }");
    BuildResult result = gradle("installTraced").build();
    assertEquals(List.of(TASK + ": 1 methods and 0 waits in 1 classes"), instrumented(result));
    assertFalse(read(main).contains("vivace/runtime/Waits"));

    edit("app/src/main/java/sample/Main.java", "new Worker().join();", "");
    Files.delete(project.resolve("app/src/main/java/sample/Worker.java"));
    gradle("installTraced").build();
    assertFalse(Files.exists(project.resolve("app/build/traced/main/classes/sample/Worker.class")));
  }

  private void comesFromTheCacheInAnotherFolder() throws IOException {
    project = copySample("moved");
    BuildResult result = gradle("installTraced").build();
    assertEquals(TaskOutcome.FROM_CACHE, result.task(TASK).getOutcome());
    assertEquals(List.of(), instrumented(result));
  }

  private void honoursVariantsAndRefusesBadRules() throws IOException {
    edit("app/vivace.rules", "include", "inclde");
    String output = gradle("instrumentClasses").buildAndFail().getOutput();
    assertTrue(output, output.contains("vivace.rules:1: unknown rule 'inclde'"));

    Files.delete(project.resolve("app/vivace.rules"));
    output = gradle("instrumentClasses").buildAndFail().getOutput();
    assertTrue(output, output.contains("no such rules file"));

    edit("app/build.gradle", "rules = file('vivace.rules')", "variants = ['test']");
    output = gradle(":app:tasks").build().getOutput();
    assertTrue(output, output.contains("installTestTraced") && !output.contains("installTraced"));
  }

  private GradleRunner gradle(String... tasks) {
    Stream<String> arguments = Stream.concat(Stream.of(tasks), Stream.of("--info"));
    return GradleRunner.create()
        .withProjectDir(project.toFile())
        .withTestKitDir(new File(System.getProperty("home")))
        .withPluginClasspath()
        .withArguments(arguments.collect(Collectors.toList()));
  }

  private static List<String> instrumented(BuildResult result) {
    return Pattern.compile("vivace: instrumented (.*)")
        .matcher(result.getOutput())
        .results()
        .map(match -> match.group(1))
        .collect(Collectors.toList());
  }

  private static Path copySample(String name) throws IOException {
    Path source = Path.of("src/test/resources/sample");
    Path target = Path.of(System.getProperty("work"), name);
    try (Stream<Path> paths = Files.walk(source)) {
      for (Path file : paths.filter(Files::isRegularFile).toArray(Path[]::new)) {
        Path copy = target.resolve(source.relativize(file));
        Files.createDirectories(copy.getParent());
        Files.copy(file, copy, StandardCopyOption.REPLACE_EXISTING);
      }
    }
    return target;
  }

  private boolean hasProbes(String path) throws IOException {
    return read(path).contains("vivace/runtime/Probe");
  }

  private String read(String path) throws IOException {
    return Files.readString(project.resolve(path), ISO_8859_1);
  }

  private void edit(String path, String before, String after) throws IOException {
    assertTrue(read(path).contains(before));
    Files.writeString(project.resolve(path), read(path).replace(before, after), ISO_8859_1);
  }
}
