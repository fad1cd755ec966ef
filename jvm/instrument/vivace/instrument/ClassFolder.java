package vivace.instrument;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Instruments a folder of classes into a new one. Other files are copied. */
final class ClassFolder extends ThreadClasses {
  private final Path root;

  private ClassFolder(Path root) {
    this.root = root;
  }

  @Override
  protected InputStream open(String path) throws IOException {
    Path file = root.resolve(path);
    return Files.isRegularFile(file) ? Files.newInputStream(file) : null;
  }

  static void instrument(Instrumenter instrumenter, Path input, Path output) throws IOException {
    ClassFolder folder = new ClassFolder(input);
    for (Path path : list(input, FileVisitOption.FOLLOW_LINKS)) {
      Path target = output.resolve(input.relativize(path));
      byte[] bytes = null;
      if (Files.isRegularFile(path) && Instrumenter.isClassFile(path.getFileName().toString())) {
        try (InputStream stream = Files.newInputStream(path)) {
          bytes = instrumenter.instrument(ClassFile.readBytes(stream), path.toString(), folder);
        }
      }
      if (bytes != null) {
        Files.write(target, bytes);
      } else if (Files.isDirectory(path)) {
        Files.createDirectories(target);
      } else {
        Files.copy(path, target);
      }
    }
  }

  /** Deletes a file or a whole folder, if it exists. It follows no link. */
  static void delete(Path root) throws IOException {
    if (Files.exists(root)) {
      List<Path> paths = list(root);
      paths.sort(Comparator.reverseOrder());
      for (Path path : paths) {
        Files.delete(path);
      }
    }
  }

  private static List<Path> list(Path root, FileVisitOption... options) throws IOException {
    try (Stream<Path> paths = Files.walk(root, options)) {
      return paths.sorted().collect(Collectors.toList());
    }
  }
}
