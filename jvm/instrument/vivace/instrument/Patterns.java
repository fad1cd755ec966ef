package vivace.instrument;

import java.util.ArrayList;
import java.util.List;

/** The patterns of one kind of rule: names with wildcards, and annotations. */
final class Patterns {
  private static final String BOUNDARIES = ".$(:<";

  private final List<String> names = new ArrayList<>();
  private final List<String> annotations = new ArrayList<>();

  void add(String pattern) {
    if (pattern.startsWith("@")) {
      annotations.add(pattern.substring(1));
    } else {
      names.add(pattern);
    }
  }

  boolean isEmpty() {
    return names.isEmpty() && annotations.isEmpty();
  }

  boolean match(MethodIdentity method) {
    if (anyMatches(names, method.sliceName) || anyMatches(names, method.signature)) {
      return true;
    }
    for (String annotation : method.annotations) {
      if (anyMatches(annotations, annotation)) {
        return true;
      }
    }
    return false;
  }

  boolean matchWholeClass(String className) {
    return anyMatches(names, className);
  }

  /** False only if no method of the class can match. */
  boolean mayMatchIn(String className) {
    for (String pattern : names) {
      int star = pattern.indexOf('*');
      String literal = star < 0 ? pattern : pattern.substring(0, star);
      if (className.startsWith(literal) || literal.startsWith(className)) {
        return true;
      }
    }
    return !annotations.isEmpty();
  }

  private static boolean anyMatches(List<String> patterns, String name) {
    for (String pattern : patterns) {
      if (matches(pattern, name)) {
        return true;
      }
    }
    return false;
  }

  /** Whether the pattern covers the whole name, or its start up to a boundary. */
  private static boolean matches(String pattern, String name) {
    int inPattern = 0;
    int inName = 0;
    int afterStar = -1;
    int starEnd = 0;
    while (inPattern < pattern.length() || !endsPart(name, inName)) {
      boolean more = inPattern < pattern.length();
      if (more && pattern.charAt(inPattern) == '*') {
        afterStar = ++inPattern;
        starEnd = inName;
      } else if (more
          && inName < name.length()
          && pattern.charAt(inPattern) == name.charAt(inName)) {
        inPattern++;
        inName++;
      } else if (afterStar >= 0 && starEnd < name.length()) {
        inPattern = afterStar;
        inName = ++starEnd;
      } else {
        return false;
      }
    }
    return true;
  }

  private static boolean endsPart(String name, int at) {
    return at == name.length()
        || BOUNDARIES.indexOf(name.charAt(at)) >= 0
        || (at > 0 && BOUNDARIES.indexOf(name.charAt(at - 1)) >= 0);
  }
}
