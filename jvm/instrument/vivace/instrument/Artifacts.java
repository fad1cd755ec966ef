package vivace.instrument;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.stream.Stream;

/** Instruments an archive or a class folder. The output appears whole or not at all. */
public final class Artifacts {
  /** Marks a folder as ours, so that a second run may replace it. */
  private static final String MARKER = ".vivace-instrumented";

  private Artifacts() {}

  public static Report instrument(Rules rules, Path input, Path output) {
    if (!Files.exists(input)) {
      throw new InstrumentException(input + ": no such file or folder");
    }
    Instrumenter instrumenter = new Instrumenter(rules);
    try {
      Path target = realPath(output.toAbsolutePath());
      checkReplaceable(input, target);
      Files.createDirectories(target.getParent());
      Path staging = Files.createTempDirectory(target.getParent(), ".vivace");
      try {
        writeThrough(staging, instrumenter, input, target);
      } finally {
        ClassFolder.delete(staging);
      }
    } catch (IOException | UncheckedIOException e) {
      throw new InstrumentException("cannot instrument " + input + " into " + output + ": " + e);
    }
    return instrumenter.report();
  }

  private static void writeThrough(Path staging, Instrumenter instrumenter, Path input, Path target)
      throws IOException {
    Path staged = staging.resolve("new");
    if (Files.isDirectory(input)) {
      ClassFolder.instrument(instrumenter, input, staged);
      Files.write(staged.resolve(MARKER), new byte[0]);
      if (Files.exists(target)) {
        Files.move(target, staging.resolve("old"));
      }
    } else {
      Archive.instrument(instrumenter, input, staged);
    }
    Files.move(staged, target, StandardCopyOption.ATOMIC_MOVE);
  }

  private static Path realPath(Path path) throws IOException {
    return Files.exists(path)
        ? path.toRealPath()
        : realPath(path.getParent()).resolve(path.getFileName()).normalize();
  }

  private static void checkReplaceable(Path input, Path target) throws IOException {
    if (!Files.isDirectory(input)) {
      if (Files.exists(target) && !Files.isRegularFile(target)) {
        throw new InstrumentException(target + ": the output of an archive must be a file");
      }
      return;
    }
    Path source = input.toRealPath();
    if (target.startsWith(source) || source.startsWith(target)) {
      throw new InstrumentException(target + ": the output must lie apart from the input folder");
    }
    if (Files.exists(target) && !Files.exists(target.resolve(MARKER)) && !isEmptyFolder(target)) {
      throw new InstrumentException(
          target + ": it exists and is no earlier output; remove it or choose another folder");
    }
  }

  private static boolean isEmptyFolder(Path path) throws IOException {
    if (!Files.isDirectory(path)) {
      return false;
    }
    try (Stream<Path> children = Files.list(path)) {
      return !children.findAny().isPresent();
    }
  }
}
