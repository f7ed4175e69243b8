package tournament.junit;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs one suite through the JUnit Platform launcher. A test's key is "path::unique id". */
final class SuiteRun implements TestExecutionListener {
  private static final int MAX_TESTS = 1000;
  private static final int MAX_DETAILED_FAILURES = 200; // to stay within the output limit

  private final Job job;
  private final SuiteLoader loader;
  private final Launcher launcher;
  private final EventWriter events;
  private final boolean isDiscovery;
  private final Map<String, Integer> pendingIndexes = new LinkedHashMap<>(); // by unique id
  private final Set<Integer> finishedIndexes = new HashSet<>();
  private String currentPath;
  private TestPlan plan;
  private int testCount;
  private int failureCount;

  SuiteRun(Job job, SuiteLoader loader, Launcher launcher, EventWriter events) {
    this.job = job;
    this.loader = loader;
    this.launcher = launcher;
    this.events = events;
    isDiscovery = job.command.equals("discover");
  }

  /** Returns a launcher that has loaded both engines, so that no test pays for that. */
  static Launcher createLauncher() {
    Launcher launcher = LauncherFactory.create();
    if (!Canary.haveTestsFailed(launcher)) {
      throw new IllegalStateException("JUnit's Jupiter and Vintage engines are both required");
    }
    return launcher;
  }

  static LauncherDiscoveryRequest createRequest(List<? extends DiscoverySelector> selectors) {
    return LauncherDiscoveryRequestBuilder.request()
        .selectors(selectors)
        .enableImplicitConfigurationParameters(false)
        .configurationParameter("junit.jupiter.execution.timeout.mode", "disabled")
        .build();
  }

  void runSuite() throws IOException {
    writeDataFiles();
    resetState("");
    Thread.currentThread().setContextClassLoader(loader);
    List<String> keys = isDiscovery ? discoverKeys() : job.listValues("test");
    if (keys.size() > MAX_TESTS) {
      events.abortLaunch("too many tests");
    }
    List<String> skippedIndexes = job.listValues("skip");
    for (String path : job.listValues("test-file")) {
      currentPath = path;
      pendingIndexes.clear();
      for (int index = 0; index < keys.size(); index++) {
        if (keys.get(index).startsWith(path + "::") && !skippedIndexes.contains("" + index)) {
          pendingIndexes.put(keys.get(index).substring(path.length() + 2), index);
        }
      }
      List<DiscoverySelector> selectors = new ArrayList<>();
      pendingIndexes.keySet().forEach(id -> selectors.add(DiscoverySelectors.selectUniqueId(id)));
      if (!selectors.isEmpty()) {
        reportLoadError(path, () -> launcher.execute(createRequest(selectors), this));
      }
    }
    if (Canary.haveTestsFailed(launcher)) {
      events.emitEvent("canary-failed");
    }
  }

  private void resetState(String testId) {
    Hooks.rejection = null;
    SeededRandom.resetSeed(job.listValues("seed").get(0) + testId);
  }

  private void writeDataFiles() throws IOException {
    for (byte[][] file : job.listRecords("file")) {
      Path path = Path.of(Job.decodeField(file[0])).toAbsolutePath();
      if (!path.toString().endsWith(".java")) {
        Files.createDirectories(path.getParent());
        Files.write(path, file[1]);
      }
    }
  }

  /** Returns the key of each test method. A parameterized one's invocations appear as it runs. */
  private List<String> discoverKeys() {
    List<String> keys = new ArrayList<>();
    for (String path : job.listValues("test-file")) {
      List<DiscoverySelector> selectors = new ArrayList<>();
      loader.suitePaths.forEach(
          (name, classPath) -> {
            if (classPath.equals(path) && !name.matches(".*\\$\\d.*")) {
              selectors.add(DiscoverySelectors.selectClass(name));
            }
          });
      reportLoadError(
          path,
          () -> {
            TestPlan filePlan = launcher.discover(createRequest(selectors));
            for (TestIdentifier engine : filePlan.getRoots()) {
              filePlan.getChildren(engine).forEach(child -> addKeys(filePlan, child, path, keys));
            }
          });
    }
    return keys;
  }

  private static void addKeys(TestPlan plan, TestIdentifier node, String path, List<String> keys) {
    if (plan.getChildren(node).isEmpty()) {
      keys.add(path + "::" + node.getUniqueId());
    }
    plan.getChildren(node).forEach(child -> addKeys(plan, child, path, keys));
  }

  private void reportLoadError(String path, Runnable action) {
    try {
      action.run();
    } catch (RuntimeException | LinkageError wrapper) {
      Throwable error = wrapper;
      while (error.getCause() != null) {
        error = error.getCause();
      }
      List<Object> fields = new ArrayList<>(List.of(Failures.describeError(error, loader)));
      fields.add(0, path);
      events.emitEvent("load-error", fields.toArray());
    }
  }

  @Override
  public void testPlanExecutionStarted(TestPlan testPlan) {
    plan = testPlan;
  }

  @Override
  public void executionStarted(TestIdentifier node) {
    if (node.isTest()) {
      emitStart(node.getUniqueId(), node);
      if (++testCount > MAX_TESTS) {
        events.abortLaunch("too many tests");
      }
    } else if (node.getParentId().isPresent()) {
      // A hang in the set-up of a class is charged to its first test.
      listPendingIds(node).stream().limit(1).forEach(id -> emitStart(id, findNode(id, node)));
    }
    resetState(node.getUniqueId());
  }

  @Override
  public void executionSkipped(TestIdentifier node, String reason) {
    failPendingTests(node, new Object[] {"skipped"});
  }

  @Override
  public void executionFinished(TestIdentifier node, TestExecutionResult result) {
    Throwable error = Hooks.rejection;
    error = error == null ? result.getThrowable().orElse(null) : error;
    Hooks.rejection = null;
    if (error instanceof OutOfMemoryError) {
      events.abortLaunch("memory"); // the suite's static fields may still hold it
    }
    Object[] failure = error == null ? null : Failures.describeError(error, loader);
    if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
      failure = new Object[] {"skipped"};
    }
    if (node.isTest()) {
      emitResult(node.getUniqueId(), failure);
    } else if (failure != null) {
      failPendingTests(node, failure);
    }
  }

  private void failPendingTests(TestIdentifier node, Object[] failure) {
    for (String id : listPendingIds(node)) {
      emitStart(id, findNode(id, node));
      emitResult(id, failure);
    }
  }

  private List<String> listPendingIds(TestIdentifier node) {
    List<String> ids = new ArrayList<>(pendingIndexes.keySet());
    ids.removeIf(id -> !(id + "/").startsWith(node.getUniqueId() + "/"));
    ids.removeIf(id -> finishedIndexes.contains(pendingIndexes.get(id)));
    return ids;
  }

  private TestIdentifier findNode(String id, TestIdentifier ancestor) {
    var nodes = isDiscovery ? plan.getDescendants(ancestor) : Set.<TestIdentifier>of();
    return nodes.stream().filter(node -> node.getUniqueId().equals(id)).findAny().orElse(ancestor);
  }

  /** Returns the index of the test {@code id} or of its method, or null if neither is selected. */
  private Integer findIndex(String id) {
    while (!pendingIndexes.containsKey(id) && id.contains("/")) {
      id = id.substring(0, id.lastIndexOf('/'));
    }
    return pendingIndexes.get(id);
  }

  private void emitStart(String id, TestIdentifier node) {
    if (findIndex(id) != null) {
      List<Object> fields = new ArrayList<>(List.of(findIndex(id)));
      fields.addAll(isDiscovery ? describeTest(id, node) : List.of());
      events.emitEvent("start", fields.toArray());
    }
  }

  private void emitResult(String id, Object[] failure) {
    if (findIndex(id) == null) {
      return;
    }
    finishedIndexes.add(findIndex(id));
    if (failure == null) {
      events.emitEvent("pass");
    } else {
      int fieldCount = ++failureCount <= MAX_DETAILED_FAILURES ? failure.length : 4;
      events.emitEvent("fail", Arrays.copyOf(failure, Math.min(fieldCount, failure.length)));
    }
  }

  /** Returns the fields of protocol.DiscoveredTest. */
  private List<String> describeTest(String id, TestIdentifier node) {
    String key = currentPath + "::" + id;
    if (!(node.getSource().orElse(null) instanceof MethodSource)) {
      return List.of(key, node.getDisplayName());
    }
    MethodSource source = (MethodSource) node.getSource().get();
    String methodName = source.getMethodName();
    String parameters = "";
    String displayName = node.getDisplayName();
    boolean isInvocation = id.matches(".*:#\\d+\\]") && !displayName.startsWith("repetition");
    if (isInvocation || displayName.startsWith(methodName + "[")) {
      parameters = Failures.formatValue(displayName);
      if (parameters.equals(displayName)) { // otherwise only the number tells invocations apart
        parameters = parameters.replaceFirst("^\\[\\d+\\] ", "");
      }
    }
    String title = (source.getClassName() + "." + methodName + " " + parameters).strip();
    for (Class<?> type = source.getJavaClass(); type != null; type = type.getSuperclass()) {
      var names = Arrays.stream(type.getDeclaredMethods()).map(Method::getName);
      if (names.anyMatch(methodName::equals)) {
        String path = loader.suitePaths.getOrDefault(type.getName(), "");
        return List.of(key, title, path, type.getName() + "." + methodName, parameters);
      }
    }
    return List.of(key, title);
  }
}
