package tournament.junit;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.ComparisonFailure;

/** Converts a throwable to the fields of a failure event. */
final class Failures {
  private static final int MAX_VALUE_LENGTH = 200;
  private static final int MAX_FRAMES = 5;
  private static final Pattern VALUES =
      Pattern.compile("expected: ?[\\w.]*<(.*?)> but was: ?[\\w.]*<(.*)>", Pattern.DOTALL);
  private static final Pattern NOT_THROWN =
      Pattern.compile("^Expected exception: \\S*?(\\w+)$|(\\w+) to be thrown, but nothing");
  private static final Pattern MEMBER =
      Pattern.compile("([\\w$]+)(?:(?:\\.<init>)?\\(|: method 'void <init>|, but|'?$)");

  /** Returns the fields of protocol.FailureEvent. */
  static Object[] describeError(Throwable error, SuiteLoader loader) {
    while (error.getCause() instanceof IncompatibleClassChangeError
        || error instanceof ExceptionInInitializerError && error.getCause() != null) {
      error = error.getCause();
    }
    String path = "";
    int line = 0;
    List<String> frames = new ArrayList<>();
    for (StackTraceElement frame : error.getStackTrace()) {
      if (path.isEmpty() && loader.suitePaths.containsKey(frame.getClassName())) {
        path = loader.suitePaths.get(frame.getClassName());
        line = frame.getLineNumber();
      } else if (loader.programClassNames.contains(frame.getClassName())
          && frames.size() < MAX_FRAMES) {
        String location = frame.getFileName() + ":" + frame.getLineNumber();
        frames.add(0, location + " in " + frame.getMethodName());
      }
    }
    String message = error.getMessage() == null ? "" : error.getMessage();
    String category = "exception";
    String name = error.getClass().getSimpleName();
    String[] values = {"", ""};
    if (error instanceof Hooks.InterfaceError) {
      category = ((Hooks.InterfaceError) error).category;
      name = message;
    } else if (frames.isEmpty() && error instanceof IncompatibleClassChangeError) {
      Matcher member = MEMBER.matcher(message);
      category = "missing";
      name = member.find() ? member.group(1) : name;
    } else if (frames.isEmpty() && error instanceof AssertionError) {
      category = "assertion";
      values = findValues(error, message);
    }
    return new Object[] {
      category, name, path, line, formatValue(values[0]), formatValue(values[1]),
      formatValue(message), String.join("\n", frames)
    };
  }

  static String formatValue(String value) {
    String prefix = value.substring(0, Math.min(value.length(), MAX_VALUE_LENGTH));
    return prefix.replaceAll("@[0-9a-f]{5,8}\\b", "");
  }

  /** Returns the expected and the actual value of a failed assertion. */
  private static String[] findValues(Throwable error, String message) {
    if (error instanceof ComparisonFailure) {
      ComparisonFailure failure = (ComparisonFailure) error;
      return new String[] {"" + failure.getExpected(), "" + failure.getActual()};
    }
    Matcher match = NOT_THROWN.matcher(formatValue(message));
    if (match.find()) {
      return new String[] {match.group(match.group(1) == null ? 2 : 1), "no exception"};
    }
    match = VALUES.matcher(message);
    return match.find() ? new String[] {match.group(1), match.group(2)} : new String[] {"", ""};
  }
}
