package vivace.agent;

import java.io.File;
import java.lang.instrument.Instrumentation;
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
      // A comma between parentheses belongs to a method's parameters.
      StringBuilder option = new StringBuilder();
      boolean inParentheses = false;
      for (char letter : (options == null ? "" : options + ",").toCharArray()) {
        inParentheses = letter == '(' || (inParentheses && letter != ')');
        if (letter != ',' || inParentheses) {
          option.append(letter);
        } else if (option.length() > 0) {
          apply(option.toString(), rules);
          option.setLength(0);
        }
      }
      if (inParentheses) {
        throw new InstrumentException("'(' is never closed in " + options);
      }
    } catch (InstrumentException e) {
      System.err.println("vivace: agent: " + e.getMessage());
      System.exit(EXIT_USAGE);
    }
    if (Backend.get() != null) {
      instrumentation.addTransformer(new Transformer(rules));
    }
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
