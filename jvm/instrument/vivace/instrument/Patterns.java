package vivace.instrument;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The patterns of one kind of rule: names with wildcards, and annotations. */
final class Patterns {
  private static final String BOUNDARIES = ".$(:<";

  // By what stands before the first wildcard, so that thousands cost little more than a few.
  private final TreeMap<String, List<String>> names = new TreeMap<>();
  private final TreeMap<String, List<String>> annotations = new TreeMap<>();

  void add(String pattern) {
    if (pattern.startsWith("@")) {
      addTo(annotations, pattern.substring(1));
    } else {
      addTo(names, pattern);
    }
  }

  private static void addTo(Map<String, List<String>> patterns, String pattern) {
    int star = pattern.indexOf('*');
    String start = star < 0 ? pattern : pattern.substring(0, star);
    patterns.putIfAbsent(start, new ArrayList<>());
    patterns.get(start).add(pattern);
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
    String following = names.ceilingKey(className);
    return (following != null && following.startsWith(className))
        || longestStart(names, names.floorKey(className), className) != null
        || !annotations.isEmpty();
  }

  private static boolean anyMatches(TreeMap<String, List<String>> patterns, String name) {
    String start = longestStart(patterns, patterns.floorKey(name), name);
    for (; start != null; start = longestStart(patterns, patterns.lowerKey(start), name)) {
      for (String pattern : patterns.get(start)) {
        if (matches(pattern, name)) {
          return true;
        }
      }
    }
    return false;
  }

  /** The nearest key, from {@code key} downwards, with which the name starts; or null. */
  private static String longestStart(TreeMap<String, ?> patterns, String key, String name) {
    String candidate = key;
    while (candidate != null && !name.startsWith(candidate)) {
      int shared = 0;
      while (candidate.charAt(shared) == name.charAt(shared)) {
        shared++;
      }
      candidate = patterns.floorKey(name.substring(0, shared));
    }
    return candidate;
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
