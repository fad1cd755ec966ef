package vivace.instrument;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Instruments a jar, aar or war. Entries keep their order, times and kind of compression. */
final class Archive extends ThreadClasses {
  private static final Pattern SIGNATURE =
      Pattern.compile("(?i)META-INF/([^/]*\\.(SF|RSA|DSA|EC)|SIG-[^/]*)");
  private static final Pattern LIBRARY_OF_AAR = Pattern.compile("classes\\.jar|libs/[^/]*\\.jar");
  private static final Pattern LIBRARY_OF_WAR = Pattern.compile("(WEB|BOOT)-INF/lib/[^/]*\\.jar");

  private final Instrumenter instrumenter;
  private final ZipFile zip;
  private final String label;
  private final boolean nested;
  private final Map<String, ZipEntry> entries = new LinkedHashMap<>();
  private final Map<String, byte[]> changed = new HashMap<>();

  private Archive(Instrumenter instrumenter, ZipFile zip, String label, boolean nested) {
    this.instrumenter = instrumenter;
    this.zip = zip;
    this.label = label;
    this.nested = nested;
    for (ZipEntry entry : Collections.list(zip.entries())) {
      entries.put(entry.getName(), entry); // of two with one name, the JVM reads the last
    }
  }

  static void instrument(Instrumenter instrumenter, Path input, Path output) throws IOException {
    if (!rewrite(instrumenter, input, output, input.toString(), false)) {
      Files.copy(input, output);
    }
  }

  /** Returns false, and writes nothing, if no class changes. */
  private static boolean rewrite(
      Instrumenter instrumenter, Path input, Path output, String label, boolean nested)
      throws IOException {
    try (ZipFile zip = new ZipFile(input.toFile())) {
      Archive archive = new Archive(instrumenter, zip, label, nested);
      archive.instrumentEntries();
      if (!archive.changed.isEmpty()) {
        archive.write(output);
      }
      return !archive.changed.isEmpty();
    } catch (ZipException | IllegalArgumentException e) {
      throw new InstrumentException(label + ": not a valid jar or aar (" + e.getMessage() + ")");
    }
  }

  @Override
  protected InputStream open(String path) throws IOException {
    for (String root : new String[] {"", "BOOT-INF/classes/", "WEB-INF/classes/"}) {
      if (entries.containsKey(root + path)) {
        return zip.getInputStream(entries.get(root + path));
      }
    }
    return null;
  }

  private void instrumentEntries() throws IOException {
    Pattern library = entries.containsKey("AndroidManifest.xml") ? LIBRARY_OF_AAR : LIBRARY_OF_WAR;
    for (ZipEntry entry : entries.values()) {
      byte[] bytes = null;
      if (Instrumenter.isClassFile(entry.getName())) {
        bytes = instrumenter.instrument(readClass(entry), labelOf(entry), this);
      } else if (!nested && library.matcher(entry.getName()).matches()) {
        bytes = instrumentLibrary(entry);
      }
      if (bytes != null) {
        changed.put(entry.getName(), bytes);
      }
    }
  }

  private byte[] readClass(ZipEntry entry) {
    try (CheckedInputStream input =
        new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
      byte[] bytes = ClassFile.readBytes(input);
      checkSum(entry, input);
      return bytes;
    } catch (IOException e) {
      throw new InstrumentException(labelOf(entry) + ": " + e.getMessage());
    }
  }

  private byte[] instrumentLibrary(ZipEntry entry) throws IOException {
    Path folder = Files.createTempDirectory("vivace");
    try (InputStream input = zip.getInputStream(entry)) {
      Path before = folder.resolve("before.jar");
      Path after = folder.resolve("after.jar");
      Files.copy(input, before, StandardCopyOption.REPLACE_EXISTING);
      return rewrite(instrumenter, before, after, labelOf(entry), true)
          ? Files.readAllBytes(after)
          : null;
    } finally {
      ClassFolder.delete(folder);
    }
  }

  private void write(Path path) throws IOException {
    boolean signed = false;
    try (ZipOutputStream output =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(path)))) {
      for (ZipEntry entry : entries.values()) {
        if (SIGNATURE.matcher(entry.getName()).matches()) {
          signed = true;
        } else {
          writeEntry(entry, output);
        }
      }
    }
    if (signed) {
      instrumenter.report().warnings.add("removed the signature of " + label);
    }
  }

  private void writeEntry(ZipEntry original, ZipOutputStream output) throws IOException {
    ZipEntry entry = new ZipEntry(original);
    byte[] bytes = changed.get(entry.getName());
    entry.setCompressedSize(-1);
    if (bytes == null) {
      output.putNextEntry(entry);
      copy(original, output);
      return;
    }
    CRC32 sum = new CRC32();
    sum.update(bytes);
    entry.setCrc(sum.getValue());
    entry.setSize(bytes.length);
    output.putNextEntry(entry);
    output.write(bytes);
  }

  private void copy(ZipEntry entry, OutputStream output) throws IOException {
    try (CheckedInputStream input =
        new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
      byte[] block = new byte[8192];
      for (int size = input.read(block); size >= 0; size = input.read(block)) {
        output.write(block, 0, size);
      }
      checkSum(entry, input);
    }
  }

  private void checkSum(ZipEntry entry, CheckedInputStream input) {
    if (input.getChecksum().getValue() != entry.getCrc()) {
      throw new InstrumentException(labelOf(entry) + ": damaged (wrong checksum)");
    }
  }

  private String labelOf(ZipEntry entry) {
    return label + "!/" + entry.getName();
  }
}
