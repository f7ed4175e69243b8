package tournament.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.OperatingSystemMXBean;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.platform.launcher.Launcher;

/** Builds the program in the current directory, or runs the jobs on stdin against it. */
public final class Driver {
  private static final int POLL_MILLISECONDS = 50;
  private static final int IDLE_FACTOR = 2; // a test may be idle for this many times its CPU limit
  private static final int MAX_THREADS = 256;

  private final EventWriter events = new EventWriter();
  // The whole process is measured, since a test may spend most of its time in garbage collection.
  private final OperatingSystemMXBean system =
      (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
  private final Map<String, byte[]> programClasses = ProgramBuilder.readClasses();
  private Launcher launcher;

  private Driver() throws IOException {}

  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 0) {
      System.exit(ProgramBuilder.buildProgram() ? 0 : 1);
    }
    new Driver().serveJobs(new BufferedReader(new InputStreamReader(System.in, UTF_8)));
    Runtime.getRuntime().halt(0);
  }

  private void serveJobs(BufferedReader input) throws Exception {
    for (Job job; (job = Job.readJob(input)) != null; ) {
      if (launcher == null && !job.command.equals("compile")) {
        Files.delete(ProgramBuilder.ARCHIVE); // so that no test can read the bytecode
        launcher = SuiteRun.createLauncher();
      }
      events.emitEvent("begin");
      Map<Path, Object> originalFiles = listFileTimes();
      boolean hasLeftThreads = runWithinLimits(job);
      events.emitEvent("end");
      if (hasLeftThreads || !listFileTimes().equals(originalFiles)) {
        return; // they could affect the next suite
      }
    }
  }

  /** Runs {@code job} in a new thread. Returns whether any thread of it is still running. */
  private boolean runWithinLimits(Job job) throws InterruptedException {
    System.setIn(InputStream.nullInputStream());
    System.setOut(new PrintStream(OutputStream.nullOutputStream()));
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
    ThreadGroup group = new ThreadGroup("suite");
    Thread thread = new Thread(group, () -> runJob(job), "main");
    double timeoutSeconds = job.getTimeoutSeconds(false);
    long startNanoseconds = system.getProcessCpuTime();
    double idleSeconds = 0;
    int startCount = events.startCount;
    thread.start();
    for (thread.join(POLL_MILLISECONDS); thread.isAlive(); thread.join(POLL_MILLISECONDS)) {
      Thread[] threads = new Thread[MAX_THREADS];
      boolean isIdle = true;
      for (int index = group.enumerate(threads) - 1; index >= 0; index--) {
        isIdle &= threads[index].getState() != Thread.State.RUNNABLE;
      }
      idleSeconds += isIdle ? POLL_MILLISECONDS / 1e3 : 0;
      double cpuSeconds = (system.getProcessCpuTime() - startNanoseconds) / 1e9;
      if (startCount != events.startCount) {
        startCount = events.startCount;
        timeoutSeconds = job.getTimeoutSeconds(true);
        startNanoseconds = system.getProcessCpuTime();
        idleSeconds = 0;
      } else if (cpuSeconds > timeoutSeconds || idleSeconds > timeoutSeconds * IDLE_FACTOR) {
        events.abortLaunch("time");
      }
    }
    return group.activeCount() > 0;
  }

  private void runJob(Job job) {
    try {
      if (job.command.equals("compile")) {
        new SuiteCompiler(job, programClasses, events).compileSuite();
      } else {
        new SuiteRun(job, new SuiteLoader(job, programClasses), launcher, events).runSuite();
      }
    } catch (Throwable error) {
      events.abortLaunch(error instanceof OutOfMemoryError ? "memory" : error.toString());
    }
  }

  private static Map<Path, Object> listFileTimes() throws IOException {
    Map<Path, Object> times = new HashMap<>();
    for (String directory : new String[] {".", System.getProperty("java.io.tmpdir")}) {
      try (Stream<Path> paths = Files.walk(Path.of(directory))) {
        paths.forEach(path -> times.put(path, path.toFile().lastModified()));
      }
    }
    return times;
  }
}
