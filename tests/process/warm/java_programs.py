"""Java programs that try to distinguish a resident JVM from a cold one.

Each value is the body of `main`, optionally followed by `//` and further members of its class.
"""

SCAN = "Scanner s = new Scanner(System.in);"
READ = "BufferedReader r = new BufferedReader(new InputStreamReader(System.in));"
COLORS = "enum Color { RED, GREEN, BLUE, CYAN }"
RECURSE = "static int f(int n) { return n == 0 ? 0 : 1 + f(n - 1); }"

WARM_PROGRAMS = {
    # Static state.
    "StaticCounter": "out.println(++n); // static int n;",
    "StaticList": 'l.add("x"); out.println(l); // static List<String> l = new ArrayList<>();',
    "StaticInitializer": 'out.println("main"); // static { out.println("init"); }',
    "NestedHolder": "out.println(++H.n); // static class H { static int n = 5; }",
    "InterfaceConstant": "out.println(++I.A[0]); // interface I { int[] A = {1}; }",
    "EnumField": "out.println(++E.A.n); // enum E { A; int n; }",
    "StaticScanner": "out.println(s.nextInt()); // static Scanner s = new Scanner(System.in);",
    "ThreadLocalCounter": "T.set(T.get() + 1); out.println(T.get());"
    " // static ThreadLocal<Integer> T = ThreadLocal.withInitial(() -> 0);",
    "SeededRandom": "out.println(R.nextInt()); // static Random R = new Random(1);",
    "ChangesArguments": 'out.println(args[0] + (args[0] == "one")); args[0] = "two";',
    "ChangesLocale": 'out.printf("%.1f%n", 1.5); Locale.setDefault(Locale.GERMANY);'
    ' out.printf("%.1f%n", 1.5);',
    "ChangesLocaleCategory": "out.println(Locale.getDefault(Locale.Category.DISPLAY));"
    " Locale.setDefault(Locale.Category.DISPLAY, Locale.ITALY);",
    # Exits.
    "ExitZero": 'out.print("a"); System.exit(0); out.print("b");',
    "ExitThree": "System.exit(3);",
    "ExitNegative": "System.exit(-1);",
    "ExitWraps": "System.exit(258);",
    "ExitSkipsFinally": 'try { System.exit(2); } finally { out.println("finally"); }',
    "ExitIsCaught": 'try { System.exit(4); } catch (Throwable t) { out.println("caught"); }',
    "ExitTwice": "try { System.exit(5); } finally { System.exit(6); }",
    "ExitInInitializer": "// static { if (true) System.exit(7); }",
    "ExitByReference": "java.util.function.IntConsumer c = System::exit; c.accept(8);",
    "ExitInStream": "Stream.of(9).forEach(n -> System.exit(n));",
    "ExitHoldingLock": 'synchronized (out) { synchronized ("lock") { System.exit(1); } }',
    "ExitSkipsClose": "try (PrintWriter w = new PrintWriter(out)) { w.print(1); System.exit(0); }",
    # Exceptions.
    "DividesByZero": 'out.println("a"); out.println(1 / (args.length - 1));',
    "NullPointer": "String s = null; s.length();",
    "CheckedException": 'throw new IOException("no");',
    "ExceptionWithCause": 'try { Integer.parseInt("x"); }'
    " catch (Exception e) { throw new RuntimeException(e); }",
    "SuppressedException": "try (AutoCloseable c = () -> { throw new IOException(); })"
    " { throw new IllegalStateException(); }",
    "OwnException": "throw new E(); // static class E extends Exception {"
    ' public String getMessage() { return "own"; } }',
    "ExceptionInLambda": "IntStream.range(0, 2).map(n -> 1 / n).sum();",
    "ExhaustsScanner": f"{SCAN} while (true) s.next();",
    "ThrowsError": 'throw new AssertionError("no");',
    "AssertionsAreOff": 'assert false; out.println("off");',
    "HotException": "int n = 0; for (int i = 0; i < 3000; i++) try { new ArrayList<>(null); }"
    " catch (NullPointerException e) { if (e.getMessage() != null) n++; } out.println(n);",
    # Streams.
    "ClosesStdout": 'out.print("a"); out.close(); out.print("b"); err.print(out.checkError());',
    "ClosesStderr": 'err.close(); out.print("a"); throw new Exception();',
    "ClosesStdin": "System.in.close(); System.in.read();",
    "NeverFlushesWriter": 'new PrintWriter(out).println("lost");',
    "ReplacesStdout": 'out.print("a"); System.setOut(err); out.print("b");',
    "ReplacesStdin": "out.println(System.in.read());"
    " System.setIn(new ByteArrayInputStream(new byte[] {7}));",
    "ReplacesStderr": "System.setErr(out); throw new Exception();",
    "ReadsPartOfInput": f"{READ} out.println(r.readLine());",
    "ReadsPastEnd": "System.in.readAllBytes(); out.println(System.in.read());",
    "AsksAvailable": f"out.println(System.in.available()); {READ} out.println(r.ready());",
    "MarksStdin": "System.in.mark(9); System.in.read(); System.in.reset();"
    " out.println(System.in.read());",
    "EchoesInvalidUtf8": f"{READ} r.lines().forEach(out::println);",
    "WritesBytes": "out.write(new byte[] {0, -1, 13}); out.write(10);",
    "ImitatesEvidence": 'err.println("[tournament] memory checker: ERROR");',
    "PrintsLoneSurrogate": r'out.print("\u00e9\ud83d");',
    "WritesBothStreams": "for (int i = 0; i < 30; i++) (i % 2 == 0 ? out : err).print(i);",
    # The environment and the library.
    "ReadsProperties": 'out.println(System.getProperty("user.dir") + System.getenv("PWD"));',
    "ReadsFile": 'out.println(Files.readAllLines(Path.of("data.txt")));',
    "LeavesFileOpen": 'out.println(new FileReader("data.txt").read());',
    "MissesFile": 'new Scanner(new File("absent.txt"));',
    "NamesClass": "out.println(new Object() {}.getClass().getName());",
    "ComparesStrings": 'String a = "a"; out.println((a + 1 == "a1") + " " + (a == "a"));',
    "ConcatenatesObjects": "out.println(\"\" + new P() + null + 1.5f + 'c' + new int[0].length);"
    ' // static class P { public String toString() { return "p"; } }',
    "UsesRecords": 'out.println(new HashSet<>(List.of(new P(1, null), new P(2, "b"))));'
    " // record P(int x, String y) {}",
    "SwitchesOnEnum": f'switch (Color.valueOf("RED")) {{ case RED: out.println(1); }} // {COLORS}',
    "GroupsWithStreams": f"{SCAN} out.println(s.tokens().collect(Collectors.groupingBy("
    "String::length, Collectors.counting())));",
    "SortsOwnObjects": "P[][] p = {{new P(), new P()}};"
    " Arrays.sort(p[0], Comparator.comparing(q -> q.n)); out.println(p[0][0].n);"
    " // static class P { static int c; int n = --c; }",
    "RecursesShallowly": f"out.println(f(5000)); // {RECURSE}",
}

# Each starts in the resident JVM, and is then found to need a cold one.
RELAUNCHED_PROGRAMS = {
    "HashesEnums": f"out.println(new HashSet<>(List.of(Color.values())).size()); // {COLORS}",
    "HashesArray": "out.println(new int[0].hashCode() > 1e5);",
    "PrintsStackTrace": "new Exception().printStackTrace(out);",
    "RecursesDeeply": f"out.println(f(300_000)); // {RECURSE}",
    "CatchesStackOverflow": f"try {{ f(-1); }} catch (Throwable t) {{ out.print(t); }}"
    f" // {RECURSE}",
    "CatchesOutOfMemory": "try { out.print(new long[1 << 27].length); }"
    " catch (Throwable t) { out.print(t); }",
    "AllocatesMuch": "out.println(new byte[80 << 20].length);",
    "FailsInInitializer": '// static int n = Integer.parseInt("x");',
    "FailsToCast": "Object o = new P(); out.println((String) o); // static class P {}",
    "LeavesByteUnflushed": "out.write(65);",
    "ExceedsOutputLimit": 'for (int i = 0; i < 2000; i++) out.print("x".repeat(1000));',
    "SurvivesExit": "long end = System.nanoTime() + 9_000_000_000L;"
    " while (System.nanoTime() < end) try { System.exit(3); } catch (Throwable t) {}",
    "Hangs": "long end = System.nanoTime() + 60_000_000_000L; while (System.nanoTime() < end);",
    # Last, since it makes all later launches cold.
    "WritesFile": 'out.println(new File("new.txt").createNewFile());',
}

# The bytecode of each is refused, so it only ever runs cold.
INELIGIBLE_PROGRAMS = {
    "StartsThread": "new Thread(() -> out.println(1)).start();",
    "Sleeps": "Thread.sleep(1);",
    "Waits": "synchronized (args) { args.wait(1); }",
    "UsesParallelStream": "IntStream.range(0, 9).parallel().sum();",
    "InheritsParallelStream": "new L().parallelStream(); // static class L extends Stack<L> {}",
    "UsesExecutor": "java.util.concurrent.CompletableFuture.runAsync(() -> {});",
    "StartsTimer": "new Timer().cancel();",
    "SetsProperty": 'System.setProperty("a", "b");',
    "ChangesProperties": 'System.getProperties().put("a", "b");',
    "SetsTimeZone": "TimeZone.setDefault(null);",
    "ListsEnvironment": "out.println(System.getenv());",
    "ReadsJvmOptions": 'out.println(System.getenv("JAVA_TOOL_OPTIONS"));',
    "Halts": "Runtime.getRuntime().halt(1);",
    "AddsShutdownHook": "Runtime.getRuntime().addShutdownHook(null);",
    "MeasuresHeap": "out.println(Runtime.getRuntime().freeMemory());",
    "WritesDescriptor": "new FileOutputStream(FileDescriptor.out).write(65);",
    "OpensDevStdin": 'new FileReader("/dev/stdin").read();',
    "UsesConsole": "out.println(System.console());",
    "UsesReflection": 'Class.forName("java.lang.Thread");',
    "ReadsResource": 'Object.class.getResource("a");',
    "InspectsStack": "out.println(new Error().getStackTrace().length);",
    "Interns": "String s = new String(new char[] {'q', 'z'}); out.println(s.intern() == s);",
    "HasFinalizer": "// protected void finalize() {}",
    "StartsProcess": 'new ProcessBuilder("true").start();',
    "Logs": 'java.util.logging.Logger.getGlobal().info("a");',
    "HashesWeekdays": "out.println(java.time.DayOfWeek.MONDAY.hashCode());",
    "HidesThreadInHelper": "H.f(); // static class H { static void f() { Thread.yield(); } }",
}


def build_source():
    """Return Main.java: every program, and a `Main` that runs the one named by a line of stdin."""
    lines = [
        "import java.io.*; import java.nio.file.*; import java.util.*; import java.util.stream.*;",
        "import static java.lang.System.out; import static java.lang.System.err;",
    ]
    signature = "public static void main(String[] args) throws Exception"
    for name, source in (WARM_PROGRAMS | RELAUNCHED_PROGRAMS | INELIGIBLE_PROGRAMS).items():
        body, _, members = source.partition("//")
        lines.append(f"class {name} {{ {signature} {{ {body} }} {members} }}")
    cases = (f'case "{n}": {n}.main(args); break;' for n in WARM_PROGRAMS | RELAUNCHED_PROGRAMS)
    lines += [
        f"public class Main {{ {signature} {{ StringBuilder name = new StringBuilder();",
        "for (int c; (c = System.in.read()) != 10; ) name.append((char) c);",
        f"switch (name.toString()) {{ {' '.join(cases)} }} }} }}",
    ]
    return "\n".join(lines)
