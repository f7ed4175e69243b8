package tournament.junit;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.Diagnostic;

/**
 * Compiles a suite against the reference. The body of a method that does not compile, or that uses
 * a forbidden name, is replaced with a throw statement, which fails only the tests that call it.
 */
final class SuiteCompiler {
  private static final int MAX_ATTEMPTS = 12;
  private static final Pattern UNRESOLVED_NAME =
      Pattern.compile("symbol: \\w+ ([\\w$]+)|^([\\w$.]+)\\S* (?:has \\w+ access|is not public)");

  private final Job job;
  private final Map<String, byte[]> programClasses;
  private final EventWriter events;
  private final Map<String, EditedSource> sources = new LinkedHashMap<>();
  private SourcePositions positions;

  SuiteCompiler(Job job, Map<String, byte[]> programClasses, EventWriter events) {
    this.job = job;
    this.programClasses = programClasses;
    this.events = events;
  }

  void compileSuite() throws IOException {
    for (byte[][] file : job.listRecords("file")) {
      if (Job.decodeField(file[0]).endsWith(".java")) {
        sources.put(Job.decodeField(file[0]), new EditedSource(Job.decodeField(file[1])));
      } else {
        events.emitEvent("isolate"); // its data files are written to the program's directory
      }
    }
    for (int attempt = 1; !sources.isEmpty() && !tryCompiling(); attempt++) {
      if (attempt == MAX_ATTEMPTS) {
        new ArrayList<>(sources.keySet()).forEach(path -> rejectFile(path, 1, "too many errors"));
      }
    }
    SuiteLoader.describeClasses(programClasses, events);
  }

  /** Emits the classes and returns true, or else edits or removes some of the sources. */
  private boolean tryCompiling() throws IOException {
    Map<String, String> texts = new LinkedHashMap<>();
    sources.forEach((path, source) -> texts.put(path, source.applyEdits()));
    Compilation compilation = new Compilation(texts);
    Trees trees = Trees.instance(compilation.task);
    positions = trees.getSourcePositions();
    Map<String, CompilationUnitTree> units = new LinkedHashMap<>();
    compilation.task.parse().forEach(unit -> units.put(unit.getSourceFile().getName(), unit));
    boolean hasSyntaxErrors = !compilation.errors.isEmpty();
    if (!hasSyntaxErrors) {
      compilation.task.analyze();
    }
    for (var error : compilation.errors) {
      String path = error.getSource() == null ? "" : error.getSource().getName();
      if (sources.containsKey(path) && (hasSyntaxErrors || !repairError(units.get(path), error))) {
        rejectFile(path, error.getLineNumber(), Compilation.formatMessage(error));
      }
    }
    if (!compilation.errors.isEmpty()) {
      return false;
    }
    boolean isTrusted = job.listValues("trusted").contains("1");
    List<Object[]> definitions = new ArrayList<>();
    for (CompilationUnitTree unit : units.values()) {
      EditedSource source = sources.get(unit.getSourceFile().getName());
      UsageScanner scanner = new UsageScanner(trees, source, programClasses.keySet(), isTrusted);
      scanner.scan(unit, null);
      for (UsageScanner.Violation violation : scanner.violations) {
        if (!rejectMember(unit, violation.offset, violation.category, violation.name)) {
          long line = unit.getLineMap().getLineNumber(violation.offset);
          rejectFile(unit.getSourceFile().getName(), line, "it may not use " + violation.name);
          return false;
        }
      }
      if (scanner.usesSharedState) {
        events.emitEvent("isolate");
      }
      String packagePrefix = unit.getPackageName() == null ? "" : unit.getPackageName() + ".";
      unit.getTypeDecls().forEach(type -> listDefinitions(unit, type, packagePrefix, definitions));
    }
    if (sources.values().stream().anyMatch(EditedSource::hasPendingEdits)) {
      return false;
    }
    compilation.task.generate();
    for (var error : compilation.errors) { // such as a method that is too large
      String message = Compilation.formatMessage(error);
      rejectFile(error.getSource().getName(), error.getLineNumber(), message);
      return false;
    }
    definitions.forEach(fields -> events.emitEvent("definition", fields));
    sources.forEach((path, source) -> events.emitEvent("source", path, source.published));
    compilation.classes.forEach(
        (name, code) -> events.emitEvent("code", name, code, compilation.sourcePaths.get(name)));
    return true;
  }

  private void rejectFile(String path, long line, String message) {
    sources.remove(path);
    events.emitEvent("compile-error", path, line, message);
  }

  /** Returns whether the import or member that has {@code error} could be taken out. */
  private boolean repairError(CompilationUnitTree unit, Diagnostic<?> error) {
    String message = Compilation.formatMessage(error);
    Matcher match = UNRESOLVED_NAME.matcher(message);
    Tree statement = findEnclosingTree(unit, unit.getImports(), error.getPosition());
    if (!match.find()) {
      return statement == null && rejectMember(unit, error.getPosition(), "uncompiled", message);
    }
    if (statement != null) {
      removeTree(unit, statement);
      return true;
    }
    String name = match.group(match.group(1) == null ? 2 : 1);
    return rejectMember(unit, error.getPosition(), "missing", name);
  }

  /** Disables the member at {@code offset}. Returns false if the offset is in no member. */
  private boolean rejectMember(
      CompilationUnitTree unit, long offset, String category, String name) {
    Tree member = null;
    Tree parent = findEnclosingTree(unit, unit.getTypeDecls(), offset);
    while (parent instanceof ClassTree) {
      parent = findEnclosingTree(unit, ((ClassTree) parent).getMembers(), offset);
      member = parent == null ? member : parent;
    }
    if (member == null) {
      return findEnclosingTree(unit, unit.getImports(), offset) != null;
    }
    String path = unit.getSourceFile().getName();
    Tree body = member instanceof MethodTree ? ((MethodTree) member).getBody() : null;
    if (body == null || offset < positions.getStartPosition(unit, body)) {
      long line = unit.getLineMap().getLineNumber(offset);
      events.emitEvent("member-error", path, line, category, name);
      removeTree(unit, member);
      return true;
    }
    String arguments = String.format("\"%s\", \"%s\"", category, name.replaceAll("[\"\\\\]", "'"));
    String text = "{ throw tournament.junit.Hooks.rejectName(" + arguments + "); }";
    long end = positions.getEndPosition(unit, body);
    sources.get(path).replaceRange(positions.getStartPosition(unit, body), end, text);
    if (!mayBeTest(member)) {
      sources.get(path).omitFromPublished(positions.getStartPosition(unit, member), end);
    }
    return true;
  }

  private void removeTree(CompilationUnitTree unit, Tree tree) {
    EditedSource source = sources.get(unit.getSourceFile().getName());
    long start = positions.getStartPosition(unit, tree);
    source.replaceRange(start, positions.getEndPosition(unit, tree), " ");
    source.omitFromPublished(start, positions.getEndPosition(unit, tree));
  }

  private Tree findEnclosingTree(
      CompilationUnitTree unit, List<? extends Tree> trees, long offset) {
    for (Tree tree : trees) {
      long start = positions.getStartPosition(unit, tree);
      if (start <= offset && offset < positions.getEndPosition(unit, tree)) {
        return tree;
      }
    }
    return null;
  }

  /** Adds (path, qualified name, start, end) for each test in {@code tree}, in code points. */
  private void listDefinitions(
      CompilationUnitTree unit, Tree tree, String prefix, List<Object[]> definitions) {
    if (!(tree instanceof ClassTree)) {
      return;
    }
    String path = unit.getSourceFile().getName();
    String className = prefix + ((ClassTree) tree).getSimpleName();
    EditedSource source = sources.get(path);
    for (Tree member : ((ClassTree) tree).getMembers()) {
      listDefinitions(unit, member, className + "$", definitions);
      if (mayBeTest(member)) {
        int start = source.toOriginalOffset(positions.getStartPosition(unit, member));
        int end = source.toOriginalOffset(positions.getEndPosition(unit, member));
        while (start > 0 && " \t".indexOf(source.original.charAt(start - 1)) >= 0) {
          start--;
        }
        String name = className + "." + ((MethodTree) member).getName();
        String text = source.original;
        definitions.add(
            new Object[] {path, name, text.codePointCount(0, start), text.codePointCount(0, end)});
      }
    }
  }

  private static boolean mayBeTest(Tree member) {
    if (!(member instanceof MethodTree)) {
      return false;
    }
    MethodTree method = (MethodTree) member;
    return !method.getModifiers().getAnnotations().isEmpty()
        || method.getName().toString().startsWith("test") && method.getParameters().isEmpty();
  }
}
