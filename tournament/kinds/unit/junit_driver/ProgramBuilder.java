package tournament.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** Replaces the sources under the current directory with one archive of their classes. */
final class ProgramBuilder {
  static final Path ARCHIVE = Path.of("tournament-program.jar");

  /** Compiles the files that have no errors, and prints the others'. Returns whether any did. */
  static boolean buildProgram() throws IOException {
    Map<String, String> sources = readAndDeleteSources();
    while (!sources.isEmpty()) {
      Compilation compilation = new Compilation(sources);
      if (compilation.task.call()) {
        writeClasses(compilation.classes);
        return true;
      }
      int sourceCount = sources.size();
      for (var error : compilation.errors) {
        String path = error.getSource() == null ? "javac" : error.getSource().getName();
        String message = Compilation.formatMessage(error);
        System.out.printf("%s:%d: error: %s%n", path, error.getLineNumber(), message);
        sources.remove(path);
      }
      if (sources.size() == sourceCount) {
        break;
      }
    }
    return false;
  }

  /** Returns the program's class files, by binary name. */
  static Map<String, byte[]> readClasses() throws IOException {
    Map<String, byte[]> classes = new TreeMap<>();
    try (ZipInputStream archive = new ZipInputStream(Files.newInputStream(ARCHIVE))) {
      for (ZipEntry entry; (entry = archive.getNextEntry()) != null; ) {
        String name = entry.getName().replaceFirst("\\.class$", "").replace('/', '.');
        classes.put(name, archive.readAllBytes());
      }
    }
    return classes;
  }

  /** Returns the sources shallowest first, so that a deeper copy of a class is left out. */
  private static Map<String, String> readAndDeleteSources() throws IOException {
    Map<String, String> sources = new LinkedHashMap<>();
    try (Stream<Path> paths = Files.walk(Path.of(""))) {
      var order = Comparator.comparing(Path::getNameCount).thenComparing(Path::toString);
      for (Path path : paths.sorted(order).toArray(Path[]::new)) {
        if (path.toString().endsWith(".java") && Files.isRegularFile(path)) {
          if (!path.endsWith("module-info.java")) {
            String text = new String(Files.readAllBytes(path), UTF_8);
            sources.put(path.toString(), text.replace("\ufeff", ""));
          }
          Files.delete(path);
          for (Path parent = path.getParent(); parent != null && parent.toFile().delete(); ) {
            parent = parent.getParent(); // an empty directory would reveal the layout to a test
          }
        }
      }
    }
    return sources;
  }

  private static void writeClasses(Map<String, byte[]> classes) throws IOException {
    try (ZipOutputStream archive = new ZipOutputStream(Files.newOutputStream(ARCHIVE))) {
      for (var entry : classes.entrySet()) {
        archive.putNextEntry(new ZipEntry(entry.getKey().replace('.', '/') + ".class"));
        archive.write(entry.getValue());
      }
    }
  }
}
