package tournament.junit;

/** What the code that {@link SuiteCompiler} inserts into a suite calls. */
public final class Hooks {
  static volatile InterfaceError rejection; // fails the current test, even if it is caught

  /** A test used a name that it may not. The category is "missing" or "forbidden". */
  static final class InterfaceError extends Error {
    final String category;

    InterfaceError(String category, String name) {
      super(name);
      this.category = category;
    }
  }

  public static Error rejectName(String category, String name) {
    return rejection = new InterfaceError(category, name);
  }
}
