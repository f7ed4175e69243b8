package tournament.junit;

import java.util.regex.Pattern;

/** Classifies the library names that a student's test uses, as "package.Class#member". */
final class ApiPolicy {
  // These observe bytecode, stack frames, clocks, the environment or the framework.
  private static final Pattern FORBIDDEN =
      compileAlternatives(
          "(javax|sun|com\\.sun|jdk|java\\.(beans|rmi|security))\\.(?!SecureRandom).*",
          "tournament\\.(?!junit\\.SeededRandom#).*",
          "java\\.net\\.(?!UR[IL]).*",
          "java\\.lang\\.(reflect|invoke|management|instrument|module|foreign)\\..*",
          "java\\.lang\\.(Runtime#|Process|StackWalker|StackTraceElement|Module|Package).*",
          "java\\.lang\\.Class#(?!(get(Simple)?Name|isInstance|cast|toString|class|getClassLoader"
              + "|getResource(AsStream)?|)$).*",
          "java\\.lang\\.ClassLoader#(?!(getResource(AsStream)?|)$).*",
          "java\\.lang\\.System#(?!(in|out|err|set(In|Out|Err)|lineSeparator|arraycopy|exit"
              + "|identityHashCode|)$).*",
          "java\\.lang\\.(Throwable|Thread)#(get(All)?StackTraces?|isAlive)",
          "java\\.io\\.(Object(Out|In)putStream|ObjectStream|FileDescriptor|File#list).*",
          "java\\.nio\\.file\\.Files#(list|walk|find|newDirectoryStream).*",
          "java\\.time\\.(Clock#.*|.*#now)",
          "java\\.util\\.(ServiceLoader|Date#<init>|Calendar#getInstance|jar\\.|zip\\.).*",
          "org\\.junit\\.(platform\\.|internal\\.|jupiter\\.engine|jupiter\\.api\\.extension\\.).*",
          "org\\.junit\\.(rules\\.(Timeout|Stopwatch)|runners\\.model\\.|runner\\.(?!RunWith)).*",
          "org\\.junit\\..*#assertTimeout.*",
          "org\\.hamcrest\\.(beans\\..*|.*#(hasProperty|samePropertyValuesAs))");
  // These keep no state that would outlast a suite's class loader.
  private static final Pattern STATELESS =
      compileAlternatives(
          "java\\.lang\\.(?!Thread).*",
          "java\\.util\\.(?!Timer|concurrent|logging|prefs|.*#(setDefault|parallel)).*",
          "java\\.util\\.concurrent\\.(atomic\\.|ThreadLocalRandom|TimeUnit).*",
          "tournament\\.junit\\.SeededRandom#.*",
          "java\\.io\\.(?!File|RandomAccessFile).*",
          "java\\.(math|text|time|nio\\.charset)\\..*",
          "(org\\.(junit|hamcrest|opentest4j)|junit\\.framework)\\..*");

  static boolean isForbidden(String name) {
    return FORBIDDEN.matcher(name).matches();
  }

  static boolean isStateless(String name) {
    return STATELESS.matcher(name).matches();
  }

  private static Pattern compileAlternatives(String... alternatives) {
    return Pattern.compile(String.join("|", alternatives));
  }
}
