package tournament.junit;

import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.lang.model.element.Element;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;

/** Finds a test file's forbidden names, seeds its random numbers, and removes its own timeouts. */
final class UsageScanner extends TreePathScanner<Void, Void> {
  private static final String SEEDED = "tournament.junit.SeededRandom";
  private static final Map<String, String> SEEDED_NAMES =
      Map.of(
          "java.lang.Math#random", SEEDED + ".random",
          "java.lang.StrictMath#random", SEEDED + ".random",
          "java.util.Collections#shuffle", SEEDED + ".shuffle",
          "java.util.concurrent.ThreadLocalRandom#current", SEEDED + ".current",
          "java.util.concurrent.ThreadLocalRandom#", SEEDED);
  private static final Set<String> SEEDED_CONSTRUCTORS =
      Set.of("java.util.Random#<init>", "java.util.SplittableRandom#<init>");

  final List<Violation> violations = new ArrayList<>();
  boolean usesSharedState;
  private final Trees trees;
  private final EditedSource source;
  private final Set<String> programClassNames;
  private final boolean isTrusted;

  static final class Violation {
    long offset;
    String category;
    String name;
  }

  UsageScanner(Trees trees, EditedSource source, Set<String> programClassNames, boolean isTrusted) {
    this.trees = trees;
    this.source = source;
    this.programClassNames = programClassNames;
    this.isTrusted = isTrusted;
  }

  @Override
  public Void scan(Tree tree, Void unused) {
    if (tree != null && getCurrentPath() != null) {
      checkTree(new TreePath(getCurrentPath(), tree));
    }
    return super.scan(tree, unused);
  }

  private void checkTree(TreePath path) {
    Tree tree = path.getLeaf();
    CompilationUnitTree unit = path.getCompilationUnit();
    long start = trees.getSourcePositions().getStartPosition(unit, tree);
    long end = trees.getSourcePositions().getEndPosition(unit, tree);
    if (end <= start || source.toOriginalOffset(start) == source.toOriginalOffset(end - 1)
        && end - start > 1 || isInImport(path)) {
      return; // javac or an edit inserted it
    }
    if (tree instanceof LiteralTree) {
      if (String.valueOf(((LiteralTree) tree).getValue()).matches("/(proc|sys)\\b.*")) {
        addViolation(start, "forbidden", "/proc or /sys");
      }
    } else if (tree instanceof AssignmentTree) {
      Element target = trees.getElement(new TreePath(path, ((AssignmentTree) tree).getVariable()));
      if (!isTrusted && getQualifiedName(target).equals("org.junit.Test#timeout")) {
        source.replaceRange(start, end, "timeout = 0");
      }
    } else if (tree instanceof IdentifierTree
        || tree instanceof MemberSelectTree
        || tree instanceof MemberReferenceTree
        || tree instanceof NewClassTree) {
      Element element = trees.getElement(path);
      String name = getQualifiedName(element);
      if (SEEDED_CONSTRUCTORS.contains(name) && tree.toString().endsWith("Random()")) {
        String seed = SEEDED + ".current().nextLong()";
        source.replaceRange(start, end, "new " + getOwner(element) + "(" + seed + ")");
      } else if (SEEDED_NAMES.containsKey(name)) {
        String replacement = SEEDED_NAMES.get(name);
        boolean isReference = tree instanceof MemberReferenceTree;
        source.replaceRange(
            start, end, isReference ? replacement.replaceFirst("\\.(?=\\w+$)", "::") : replacement);
      } else if (!name.isEmpty() && trees.getPath(getOwner(element)) == null) {
        checkExternalName(start, element, name);
      }
    }
  }

  private void checkExternalName(long offset, Element element, String name) {
    TypeElement owner = getOwner(element);
    Element outermost = owner;
    while (outermost.getEnclosingElement() instanceof TypeElement) {
      outermost = outermost.getEnclosingElement();
    }
    if (programClassNames.contains(outermost.toString())) {
      boolean isField = element.getKind().isField() && !name.endsWith("#class");
      if (isField && isPublic(outermost) && !isPublic(element)) {
        addViolation(offset, "missing", element.getSimpleName().toString());
      }
    } else if (name.contains(".")) { // not an array's member
      usesSharedState |= !ApiPolicy.isStateless(name);
      if (ApiPolicy.isForbidden(name)) {
        String suffix = element == owner ? "" : "." + element.getSimpleName();
        addViolation(offset, "forbidden", owner.getSimpleName() + suffix.replace(".<init>", ""));
      }
    }
  }

  private void addViolation(long offset, String category, String name) {
    if (!isTrusted) {
      Violation violation = new Violation();
      violation.offset = offset;
      violation.category = category;
      violation.name = name;
      violations.add(violation);
    }
  }

  private static boolean isInImport(TreePath path) {
    return path != null
        && (path.getLeaf().getKind() == Tree.Kind.IMPORT || isInImport(path.getParentPath()));
  }

  private static boolean isPublic(Element element) {
    return element.getModifiers().contains(Modifier.PUBLIC);
  }

  /** Returns {@code element} if it is a class, the class if it is a member, and otherwise null. */
  private static TypeElement getOwner(Element element) {
    Element owner =
        element == null || element instanceof TypeElement ? element : element.getEnclosingElement();
    return owner instanceof TypeElement ? (TypeElement) owner : null;
  }

  /** Returns "package.Class#member", "package.Class#" for a class, or "" for a local name. */
  private static String getQualifiedName(Element element) {
    TypeElement owner = getOwner(element);
    return owner == null
        ? ""
        : owner.getQualifiedName() + "#" + (element == owner ? "" : element.getSimpleName());
  }
}
