package vivace.runtime;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Loads libvivace-jni: from a given path, from inside our jar, or from the library path. */
final class NativeLibrary {
  private static final String FILE = "libvivace-jni.so";

  private NativeLibrary() {}

  static void load() {
    String path = System.getProperty("vivace.library");
    if (path != null) {
      System.load(new File(path).getAbsolutePath());
      return;
    }
    String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
    try (ZipFile jar = openOwnJar();
        InputStream packed = open(jar, "vivace/runtime/" + platform + "/" + FILE)) {
      if (packed == null) {
        System.loadLibrary("vivace-jni");
      } else {
        unpackAndLoad(packed);
      }
    } catch (IOException e) {
      throw new UnsatisfiedLinkError("cannot unpack " + FILE + ": " + e.getMessage());
    }
  }

  /** Null unless this class came from a jar whose path needs no escapes. */
  private static ZipFile openOwnJar() throws IOException {
    ProtectionDomain domain = NativeLibrary.class.getProtectionDomain(); // null on Android
    CodeSource source = domain == null ? null : domain.getCodeSource();
    URL place = source == null ? null : source.getLocation();
    File file =
        place != null && place.getProtocol().equals("file") ? new File(place.getPath()) : null;
    return file != null && file.isFile() ? new ZipFile(file) : null;
  }

  /** A class loader would first search every module of the JDK, which takes milliseconds. */
  private static InputStream open(ZipFile jar, String path) throws IOException {
    ZipEntry entry = jar == null ? null : jar.getEntry(path);
    return entry != null
        ? jar.getInputStream(entry)
        : NativeLibrary.class.getResourceAsStream("/" + path);
  }

  /**
   * The JDK's temporary files start SecureRandom, which costs more than all the rest of startup.
   */
  private static void unpackAndLoad(InputStream packed) throws IOException {
    File folder = new File(System.getProperty("java.io.tmpdir"), "vivace-" + System.nanoTime());
    File file = new File(folder, FILE);
    if (!folder.mkdir()) {
      throw new IOException("cannot create " + folder);
    }
    try {
      // Whatever the umask, nobody else gets into the folder, and the file in it is ours.
      boolean closed = folder.setExecutable(false, false) && folder.setExecutable(true, true);
      if (!closed || !file.createNewFile()) {
        throw new IOException("cannot create " + file);
      }
      try (OutputStream output = new FileOutputStream(file)) {
        byte[] block = new byte[1 << 16];
        for (int size = packed.read(block); size >= 0; size = packed.read(block)) {
          output.write(block, 0, size);
        }
      }
      System.load(file.getAbsolutePath());
    } finally {
      file.delete();
      folder.delete();
    }
  }
}
