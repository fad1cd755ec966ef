package vivace.instrument;

import java.io.File;
import java.nio.file.InvalidPathException;
import java.nio.file.Paths;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;

/** The command line of {@code vivace instrument}. */
public final class Main {
  private static final int EXIT_USAGE = 2;
  private static final String USAGE =
      "usage: vivace instrument INPUT -o OUTPUT [OPTION...]\n\n"
          + "Adds probes to a jar, an aar or a class folder. Run the result with\n"
          + "vivace-runtime.jar on the class path.\n\n"
          + "  -o, --output PATH          a file for an archive, a folder for a folder\n"
          + "  --rules FILE               rules, one on a line, named as the options below\n"
          + "  --include PATTERN          trace only these packages, classes, methods or\n"
          + "                             @annotations; * stands for any text\n"
          + "  --exclude PATTERN          never trace these\n"
          + "  --include-trivial PATTERN  trace getters, setters and empty methods here too\n"
          + "  --include-wait PATTERN     trace main-thread waits here too\n"
          + "  --exclude-wait PATTERN     never trace the waits here\n";

  private final Rules rules = new Rules();
  private String input;
  private String output;

  private Main() {}

  public static void main(String[] arguments) {
    if (Arrays.asList(arguments).contains("--help") || Arrays.asList(arguments).contains("-h")) {
      System.out.print(USAGE);
      return;
    }
    try {
      Main command = new Main();
      command.parse(new ArrayDeque<>(Arrays.asList(arguments)));
      command.run();
    } catch (InstrumentException | InvalidPathException e) {
      System.err.println("vivace: " + e.getMessage());
      System.exit(EXIT_USAGE);
    }
  }

  private void parse(Deque<String> arguments) {
    while (!arguments.isEmpty()) {
      String argument = arguments.pop();
      if (argument.startsWith("-")) {
        String[] parts = argument.split("=", 2);
        setOption(parts[0], parts.length > 1 ? parts[1] : arguments.poll());
      } else if (input == null) {
        input = argument;
      } else {
        throw new InstrumentException("instrument takes one input, not also '" + argument + "'");
      }
    }
    if (input == null || output == null) {
      throw new InstrumentException("usage: vivace instrument INPUT -o OUTPUT [OPTION...]");
    }
  }

  private void setOption(String option, String value) {
    if (!option.matches("-o|--(output|rules|include(-trivial|-wait)?|exclude(-wait)?)")) {
      throw new InstrumentException(
          "unknown option " + option + "; see 'vivace instrument --help'");
    } else if (value == null || value.isEmpty()) {
      throw new InstrumentException(option + " needs a value");
    } else if (option.equals("-o") || option.equals("--output")) {
      output = value;
    } else if (option.equals("--rules")) {
      rules.addFile(new File(value));
    } else {
      rules.add(option.substring(2), value);
    }
  }

  private void run() {
    Report report = Artifacts.instrument(rules, Paths.get(input), Paths.get(output));
    if (report.classes + report.alreadyInstrumented == 0) {
      report.warnings.add("nothing in " + input + " got a probe");
    }
    for (String warning : report.warnings) {
      System.err.println("vivace: warning: " + warning);
    }
    System.out.println(output + ": " + report);
  }
}
