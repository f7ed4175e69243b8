package tournament.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.Base64;
import java.util.concurrent.ThreadLocalRandom;

/** Writes events to the real stdout. No static field leads a program to its nonce. */
final class EventWriter {
  volatile int startCount; // lets the watchdog restart its clock
  private final PrintStream output = new PrintStream(new FileOutputStream(FileDescriptor.out));
  private final String nonce = Long.toHexString(ThreadLocalRandom.current().nextLong());

  EventWriter() {
    output.println(nonce);
  }

  synchronized void emitEvent(String name, Object... fields) {
    StringBuilder line = new StringBuilder("\n").append(nonce).append(' ').append(name);
    for (Object field : fields) {
      byte[] bytes = field instanceof byte[] ? (byte[]) field : field.toString().getBytes(UTF_8);
      line.append(' ').append(Base64.getEncoder().encodeToString(bytes));
    }
    byte[] bytes = line.append('\n').toString().getBytes(UTF_8);
    output.write(bytes, 0, bytes.length);
    startCount += name.equals("start") ? 1 : 0;
  }

  /** Ends the launch, since a thread can't be stopped. The engine resumes in a new one. */
  synchronized void abortLaunch(String reason) {
    emitEvent("abort", reason, 0);
    Runtime.getRuntime().halt(0);
  }
}
