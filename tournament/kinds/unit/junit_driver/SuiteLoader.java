package tournament.junit;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Loads one suite and the program from memory, so that no static field outlasts the suite. JUnit's
 * classes come from the parent loader, where a program can't replace them.
 */
final class SuiteLoader extends ClassLoader {
  private static final String RENAMED_SUFFIX = "$$";
  private static final int MAGIC = 0xCAFEBABE;
  private static final int JAVA_8_VERSION = 52;
  private static final int CLASS_FLAGS = 0x0021; // public super
  private static final int INTERFACE_FLAGS = 0x0601; // public interface abstract

  final Map<String, String> suitePaths = new LinkedHashMap<>(); // by binary name
  final Set<String> programClassNames = new HashSet<>();
  private final Map<String, byte[]> classes = new HashMap<>();

  SuiteLoader(Job job, Map<String, byte[]> programClasses) throws IOException {
    setDefaultAssertionStatus(true);
    // A class that the program lacks is empty, so that only the tests that use it fail to link.
    for (byte[][] fields : job.listRecords("interface")) {
      String name = Job.decodeField(fields[0]);
      classes.put(name, createEmptyClass(name, Job.decodeField(fields[1])));
    }
    for (byte[][] fields : job.listRecords("code")) {
      classes.put(Job.decodeField(fields[0]), fields[1]);
      suitePaths.put(Job.decodeField(fields[0]), Job.decodeField(fields[2]));
    }
    // A suite's helper must not replace a class that the program happens to name alike.
    Set<String> collisions = new HashSet<>(suitePaths.keySet());
    collisions.retainAll(programClasses.keySet());
    for (var entry : programClasses.entrySet()) {
      String name = entry.getKey() + (collisions.contains(entry.getKey()) ? RENAMED_SUFFIX : "");
      programClassNames.add(name);
      classes.put(name, renameClasses(entry.getValue(), collisions));
    }
  }

  /** Emits the name and superclass of each of the reference's classes. An interface has none. */
  static void describeClasses(Map<String, byte[]> programClasses, EventWriter events)
      throws IOException {
    SuiteLoader loader = new SuiteLoader(new Job(), programClasses);
    for (String name : programClasses.keySet()) {
      try {
        Class<?> superclass = loader.loadClass(name).getSuperclass();
        events.emitEvent("interface", name, superclass == null ? "" : superclass.getName());
      } catch (ClassNotFoundException error) {
        throw new IOException(error);
      }
    }
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    Class<?> type = super.loadClass(name, resolve);
    if (type.getClassLoader() == getParent()) {
      SeededRandom.registerLibraryClass(type);
    }
    return type;
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    byte[] code = classes.get(name);
    if (code == null) {
      throw new ClassNotFoundException(name);
    }
    return defineClass(name, code, 0, code.length);
  }

  /** Returns a data file in any resource directory, such as Maven's src/test/resources. */
  @Override
  protected URL findResource(String name) {
    try (Stream<Path> paths = Files.walk(Path.of(""))) {
      Path path = paths.filter(file -> file.endsWith(name)).sorted().findFirst().orElse(null);
      return path == null ? null : path.toUri().toURL();
    } catch (IOException error) {
      return null;
    }
  }

  private static byte[] createEmptyClass(String name, String superclass) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream output = new DataOutputStream(bytes);
    output.writeInt(MAGIC);
    output.writeInt(JAVA_8_VERSION);
    output.writeShort(5); // the constant pool has a name and a class entry for each of two classes
    String[] names = {name, superclass.isEmpty() ? "java.lang.Object" : superclass};
    for (int index = 0; index < names.length; index++) {
      output.writeByte(1);
      output.writeUTF(names[index].replace('.', '/'));
      output.writeByte(7);
      output.writeShort(2 * index + 1);
    }
    output.writeShort(superclass.isEmpty() ? INTERFACE_FLAGS : CLASS_FLAGS);
    output.writeShort(2);
    output.writeShort(4);
    output.writeLong(0); // no interfaces, fields, methods or attributes
    return bytes.toByteArray();
  }

  /** Returns the class file {@code code} with a suffix on each use of {@code names}. */
  private static byte[] renameClasses(byte[] code, Set<String> names) throws IOException {
    if (names.isEmpty()) {
      return code;
    }
    DataInputStream input = new DataInputStream(new ByteArrayInputStream(code));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream output = new DataOutputStream(bytes);
    output.writeLong(input.readLong());
    int constantCount = input.readUnsignedShort();
    output.writeShort(constantCount);
    for (int index = 1; index < constantCount; index++) {
      int tag = input.readByte();
      output.writeByte(tag);
      if (tag == 1) {
        String text = input.readUTF();
        for (String name : names) {
          String path = name.replace('.', '/');
          text = text.equals(path) ? path + RENAMED_SUFFIX : text;
          text = text.replace("L" + path + ";", "L" + path + RENAMED_SUFFIX + ";");
        }
        output.writeUTF(text);
      } else {
        // The size of each other kind of constant, by tag (JVM specification, section 4.4).
        int size = "...4488224444..324422".charAt(tag) - '0';
        output.write(input.readNBytes(size));
        index += size / 8;
      }
    }
    input.transferTo(output);
    return bytes.toByteArray();
  }
}
