import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.LocalDateTime;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/**
 * Writes a reproducible jar for the build, with ASM moved to a package where it cannot clash with
 * an application's. Usage: Pack OUTPUT PART..., where a part is a class folder, a jar or
 * ENTRY=FILE.
 */
final class Pack extends Remapper {
  private final Map<String, byte[]> entries = new LinkedHashMap<>();

  public static void main(String[] arguments) throws IOException {
    Pack pack = new Pack();
    for (int i = 1; i < arguments.length; i++) {
      pack.addPart(arguments[i]);
    }
    Path temporary = Path.of(arguments[0] + ".tmp");
    pack.write(temporary);
    Files.move(temporary, Path.of(arguments[0]), StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public String map(String name) {
    return name.replace("org/objectweb/asm/", "vivace/asm/");
  }

  private void addPart(String part) throws IOException {
    Path path = Path.of(part);
    if (Files.isDirectory(path)) {
      try (Stream<Path> walk = Files.walk(path)) {
        for (Path file : walk.filter(Files::isRegularFile).sorted().toArray(Path[]::new)) {
          addClass(path.relativize(file).toString(), Files.readAllBytes(file));
        }
      }
    } else if (Files.exists(path)) {
      addJar(path.toFile());
    } else {
      String[] nameAndFile = part.split("=", 2);
      entries.put(nameAndFile[0], Files.readAllBytes(Path.of(nameAndFile[1])));
    }
  }

  private void addJar(File file) throws IOException {
    try (ZipFile jar = new ZipFile(file)) {
      for (ZipEntry entry : Collections.list(jar.entries())) {
        try (InputStream input = jar.getInputStream(entry)) {
          addClass(entry.getName(), input.readAllBytes());
        }
      }
    }
  }

  private void addClass(String name, byte[] bytes) {
    if (name.endsWith(".class") && !name.endsWith("module-info.class")) {
      ClassWriter writer = new ClassWriter(0);
      new ClassReader(bytes).accept(new ClassRemapper(writer, this), 0);
      entries.put(map(name), writer.toByteArray());
    }
  }

  /** Without compression, since traced programs load these jars while their startup is timed. */
  private void write(Path path) throws IOException {
    try (ZipOutputStream output = new ZipOutputStream(Files.newOutputStream(path))) {
      for (Map.Entry<String, byte[]> file : entries.entrySet()) {
        CRC32 sum = new CRC32();
        sum.update(file.getValue());
        ZipEntry entry = new ZipEntry(file.getKey());
        entry.setMethod(ZipEntry.STORED);
        entry.setSize(file.getValue().length);
        entry.setCrc(sum.getValue());
        entry.setTimeLocal(LocalDateTime.of(1980, 2, 1, 0, 0));
        output.putNextEntry(entry);
        output.write(file.getValue());
      }
    }
  }
}
