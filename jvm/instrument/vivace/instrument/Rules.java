package vivace.instrument;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.Set;

/** Which methods and wait call sites get probes. docs/rules.md describes the format. */
public final class Rules {
  private static final long MAX_FILE_BYTES = 16 << 20;
  private static final String EXACT = "exclude-exact";

  private final Patterns included = new Patterns();
  private final Patterns excluded = new Patterns();
  private final Set<String> excludedNames = new HashSet<>();
  private final Patterns includedTrivial = new Patterns();
  private final Patterns includedWaits = new Patterns();
  private final Patterns excludedWaits = new Patterns();

  public void addFile(File file) {
    addText(read(file), file.getPath());
  }

  /** The text of a rules file. */
  public static String read(File file) {
    if (!file.exists()) {
      throw new InstrumentException(file + ": no such file");
    }
    if (file.length() > MAX_FILE_BYTES) {
      throw new InstrumentException(file + ": a rules file holds at most 16 MiB");
    }
    try {
      return new String(Files.readAllBytes(file.toPath()), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new InstrumentException(file + ": cannot read it: " + e);
    }
  }

  /** Adds a rule for each line. Errors name the text as {@code source}. */
  public void addText(String text, String source) {
    if (text.indexOf('\0') >= 0) {
      throw new InstrumentException(source + ": not UTF-8 text; save it as UTF-8, not UTF-16");
    }
    String[] lines = text.replace("\ufeff", "").replace('\u00a0', ' ').split("\r\n|\r|\n");
    for (int i = 0; i < lines.length; i++) {
      int comment = lines[i].trim().startsWith(EXACT) ? -1 : lines[i].indexOf('#');
      String line = (comment < 0 ? lines[i] : lines[i].substring(0, comment)).trim();
      String[] words = line.replace('\t', ' ').split(" ", 2);
      try {
        if (!line.isEmpty()) {
          add(words[0], words.length > 1 ? words[1].trim() : "");
        }
      } catch (InstrumentException e) {
        throw new InstrumentException(source + ":" + (i + 1) + ": " + e.getMessage());
      }
    }
  }

  public void add(String kind, String pattern) {
    Patterns patterns = kind.equals(EXACT) ? null : patternsOf(kind);
    if (pattern.isEmpty()) {
      throw new InstrumentException("'" + kind + "' needs a pattern");
    }
    if (pattern.indexOf('\ufffd') >= 0) {
      throw new InstrumentException("this is not UTF-8; save the file as UTF-8");
    }
    if (patterns == null) {
      excludedNames.add(pattern);
    } else {
      patterns.add(pattern.replace('/', '.').replace(", ", ","));
    }
  }

  private Patterns patternsOf(String kind) {
    switch (kind) {
      case "include":
        return included;
      case "exclude":
        return excluded;
      case "include-trivial":
        return includedTrivial;
      case "include-wait":
        return includedWaits;
      case "exclude-wait":
        return excludedWaits;
      default:
        throw new InstrumentException(
            "unknown rule '"
                + kind
                + "'; use include, exclude, exclude-exact, include-trivial, include-wait or"
                + " exclude-wait");
    }
  }

  /** False only if the class, named with dots, is sure to stay as it is. */
  public boolean mayChange(String className) {
    if (className.startsWith("vivace.")) {
      return false;
    }
    boolean maySelect = included.isEmpty() || included.mayMatchIn(className);
    return (maySelect && !excluded.matchWholeClass(className))
        || includedWaits.mayMatchIn(className);
  }

  boolean selects(MethodIdentity method) {
    return (included.isEmpty() || included.match(method))
        && !excluded.match(method)
        && !excludedNames.contains(method.sliceName);
  }

  boolean selectsEvenIfTrivial(MethodIdentity method) {
    return includedTrivial.match(method);
  }

  boolean selectsWaitsIn(MethodIdentity method) {
    return (selects(method) || includedWaits.match(method)) && !excludedWaits.match(method);
  }
}
