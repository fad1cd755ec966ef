package vivace.instrument;

import java.util.ArrayList;
import java.util.List;

/** What an instrumenter has done so far. */
public final class Report {
  /** What was skipped or removed, and why. */
  public final List<String> warnings = new ArrayList<>();

  int classes;
  int methods;
  int waits;
  int alreadyInstrumented;

  void add(Report other) {
    warnings.addAll(other.warnings);
    classes += other.classes;
    methods += other.methods;
    waits += other.waits;
  }

  @Override
  public String toString() {
    String text = methods + " methods and " + waits + " waits in " + classes + " classes";
    return alreadyInstrumented == 0
        ? text
        : text + "; " + alreadyInstrumented + " classes had probes already";
  }
}
