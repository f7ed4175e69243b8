package tournament.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.util.JavacTask;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.OutputStream;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import javax.tools.Diagnostic;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** One run of javac, from sources in memory to classes in memory. */
final class Compilation {
  private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();
  // Shared, so that each jar is indexed once.
  private static final JavaFileManager FILES = COMPILER.getStandardFileManager(null, null, UTF_8);

  final JavacTask task;
  final List<Diagnostic<? extends JavaFileObject>> errors = new ArrayList<>();
  final Map<String, byte[]> classes = new TreeMap<>(); // by binary name
  final Map<String, String> sourcePaths = new TreeMap<>(); // by binary name

  /** {@code sources} has each file's text, by path. */
  Compilation(Map<String, String> sources) {
    List<JavaFileObject> files = new ArrayList<>();
    sources.forEach((path, text) -> files.add(new SourceFile(path, text)));
    String classpath =
        System.getProperty("java.class.path") + File.pathSeparator + ProgramBuilder.ARCHIVE;
    List<String> options = List.of("-g", "-proc:none", "-implicit:none", "-cp", classpath);
    task =
        (JavacTask)
            COMPILER.getTask(null, new ClassCollector(), this::addDiagnostic, options, null, files);
  }

  static String formatMessage(Diagnostic<?> error) {
    return error.getMessage(Locale.ROOT).replaceAll("\\s+", " ");
  }

  private void addDiagnostic(Diagnostic<? extends JavaFileObject> diagnostic) {
    if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
      errors.add(diagnostic);
    }
  }

  private static final class SourceFile extends SimpleJavaFileObject {
    private final String path;
    private final String text;

    SourceFile(String path, String text) {
      super(new File("/" + path).toURI(), Kind.SOURCE);
      this.path = path;
      this.text = text;
    }

    @Override
    public String getName() {
      return path;
    }

    @Override
    public CharSequence getCharContent(boolean ignoreEncodingErrors) {
      return text;
    }
  }

  private final class ClassCollector extends ForwardingJavaFileManager<JavaFileManager> {
    ClassCollector() {
      super(FILES);
    }

    @Override
    public JavaFileObject getJavaFileForOutput(
        Location location, String name, JavaFileObject.Kind kind, FileObject source) {
      sourcePaths.put(name, source.getName());
      return new SimpleJavaFileObject(URI.create("memory:/output.class"), kind) {
        @Override
        public OutputStream openOutputStream() {
          return new ByteArrayOutputStream() {
            @Override
            public void close() {
              classes.put(name, toByteArray());
            }
          };
        }
      };
    }
  }
}
