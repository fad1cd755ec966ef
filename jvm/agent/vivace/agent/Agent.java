package vivace.agent;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.List;
import vivace.instrument.InstrumentException;
import vivace.instrument.Rules;
import vivace.runtime.Backend;

/** The entry of {@code -javaagent:vivace-agent.jar=OPTION=VALUE,...}. */
public final class Agent {
  private static final int EXIT_USAGE = 2;

  private Agent() {}

  public static void premain(String options, Instrumentation instrumentation) {
    Rules rules = new Rules();
    try {
      for (String option : split(options == null ? "" : options)) {
        apply(option, rules);
      }
    } catch (InstrumentException e) {
      System.err.println("vivace: agent: " + e.getMessage());
      System.exit(EXIT_USAGE);
    }
    if (Backend.get() != null) {
      Transformer transformer = new Transformer(rules);
      Runtime.getRuntime().addShutdownHook(transformer.warningOfNoMatch());
      instrumentation.addTransformer(transformer);
    }
  }

  /** A comma between parentheses belongs to a method's parameters. */
  private static List<String> split(String options) {
    List<String> parts = new ArrayList<>();
    StringBuilder part = new StringBuilder();
    boolean inParentheses = false;
    for (char letter : (options + ",").toCharArray()) {
      inParentheses = letter == '(' || (inParentheses && letter != ')');
      if (letter != ',' || inParentheses) {
        part.append(letter);
      } else if (part.length() > 0) {
        parts.add(part.toString());
        part.setLength(0);
      }
    }
    if (inParentheses) {
      throw new InstrumentException("'(' is never closed in " + options);
    }
    return parts;
  }

  private static void apply(String option, Rules rules) {
    String[] parts = option.split("=", 2);
    if (parts.length < 2) {
      throw new InstrumentException(
          "'" + option + "' is not OPTION=VALUE, as in include=" + option);
    } else if (parts[0].equals("rules")) {
      rules.addFile(new File(parts[1]));
    } else if (parts[0].equals("min-duration") || parts[0].equals("max-depth")) {
      System.setProperty("vivace." + parts[0], parts[1]);
    } else {
      rules.add(parts[0], parts[1]);
    }
  }
}
