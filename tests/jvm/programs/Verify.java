import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Links each class of the given jars, which verifies it, and prints its name and what happened. */
public class Verify {
  public static void main(String[] jars) throws Exception {
    for (String path : jars) {
      try (ZipFile jar = new ZipFile(path)) {
        for (ZipEntry entry : Collections.list(jar.entries())) {
          String file = entry.getName().replaceFirst("^META-INF/versions/\\d+/", "");
          if (file.endsWith(".class") && !file.equals("module-info.class")) {
            String name = file.substring(0, file.length() - ".class".length()).replace('/', '.');
            System.out.println(name + " " + link(name));
          }
        }
      }
    }
  }

  private static String link(String name) {
    try {
      Class.forName(name, false, Verify.class.getClassLoader()).getDeclaredConstructors();
      return "verified";
    } catch (ClassNotFoundException | NoClassDefFoundError e) {
      return "lacks an optional dependency";
    } catch (LinkageError e) {
      return "FAILED " + e;
    }
  }
}
