package app;

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;

/** Runs Exits in a loader with no parent, or in one that sees only java.* beyond its own. */
public class Loaders {
  public static void main(String[] arguments) throws Exception {
    boolean strict = arguments[1].equals("strict");
    URL[] path = {new File(arguments[0]).toURI().toURL()};
    ClassLoader loader =
        new URLClassLoader(path, null) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return strict && !name.startsWith("java.")
                ? findClass(name)
                : super.loadClass(name, resolve);
          }
        };
    loader.loadClass("app.Exits").getMethod("main", String[].class).invoke(null, (Object) null);
  }
}
