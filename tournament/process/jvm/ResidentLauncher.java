package tournament;

import com.sun.management.ThreadMXBean;
import java.io.*;
import java.lang.invoke.*;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.lang.runtime.ObjectMethods;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.*;

/**
 * A Java agent that replaces the program's start: it runs main once for each request, in a new
 * class loader and thread. The worker has checked that the classes use no API with global state,
 * and has redirected some of their calls to this class. resident_jvm.py is the other end of the
 * socket on descriptor 0.
 */
public final class ResidentLauncher implements Runnable {
    // Replies other than an exit status. They must match resident_jvm.py.
    private static final int UNSUPPORTED = -1, USED_IDENTITY_HASH = -2;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final Map<String, byte[]> CLASS_FILES = new HashMap<>();
    private static final Map<List<Object>, CallSite> CONCATENATIONS = new HashMap<>();
    private static final Error EXIT = new Error();
    private static String mainClassName;
    private static String[] arguments;
    private static long maxAllocatedBytes;
    private static ResidentLauncher current;

    private final Sink stdout = new Sink(), stderr = new Sink();
    private int reply = UNSUPPORTED;
    private boolean hasExited;
    // Identity hash codes differ from a cold JVM's, so a launch that generates one doesn't count.
    // With -XX:hashCode=3 they are consecutive: the next is hashBaseline + 1 until then.
    private int hashBaseline;

    public static void premain(String agentArgument) throws Exception {
        var requests = new DataInputStream(
                new BufferedInputStream(new FileInputStream(FileDescriptor.in)));
        var replies = new DataOutputStream(
                new BufferedOutputStream(new FileOutputStream(FileDescriptor.in)));
        replies.write(0); // the handshake
        writeBytes(replies, System.getProperty("java.class.path").getBytes(StandardCharsets.UTF_8));
        replies.flush();
        maxAllocatedBytes = Math.min(requests.readLong(), Runtime.getRuntime().maxMemory()) / 4;
        long stackBytes = requests.readLong();
        mainClassName = readString(requests);
        arguments = new String[requests.readInt()];
        for (int i = 0; i < arguments.length; i++) arguments[i] = readString(requests);
        for (int count = requests.readInt(); count > 0; count--) {
            CLASS_FILES.put(readString(requests), readBytes(requests));
        }
        Locale locale = Locale.getDefault();
        var categoryLocales = new EnumMap<Locale.Category, Locale>(Locale.Category.class);
        for (var category : Locale.Category.values()) {
            categoryLocales.put(category, Locale.getDefault(category));
        }
        while (true) {
            System.setIn(new BufferedInputStream(new ByteArrayInputStream(readBytes(requests))));
            current = new ResidentLauncher();
            System.setOut(new PrintStream(current.stdout, true, getCharset("stdout")));
            System.setErr(new PrintStream(current.stderr, true, getCharset("stderr")));
            Locale.setDefault(locale);
            categoryLocales.forEach(Locale::setDefault);
            var thread = new Thread(null, current, "main", stackBytes);
            thread.start();
            thread.join();
            replies.writeInt(current.reply);
            writeBytes(replies, current.stdout.content.toByteArray());
            writeBytes(replies, current.stderr.content.toByteArray());
            replies.flush();
        }
    }

    @Override
    public void run() {
        MethodHandle main;
        try {
            Class<?> mainClass = new ProgramLoader().loadClass(mainClassName);
            Method method = mainClass.getMethod("main", String[].class);
            method.setAccessible(true);
            main = MethodHandles.lookup().unreflect(method);
            if (main.type() != MethodType.methodType(void.class, String[].class)) return;
        } catch (ReflectiveOperationException | LinkageError error) {
            return;
        }
        String[] argumentsCopy = new String[arguments.length];
        for (int i = 0; i < arguments.length; i++) argumentsCopy[i] = new String(arguments[i]);
        hashBaseline = new Object().hashCode();
        try {
            main.invokeExact(argumentsCopy);
            recordExit(0);
        } catch (LinkageError | VirtualMachineError error) {
            // The java command reports these in its own way.
        } catch (Throwable error) {
            if (hasExited) return;
            excludeHashes(() -> {
                removeLauncherFrames(error, Collections.newSetFromMap(new IdentityHashMap<>()));
                System.err.print("Exception in thread \"main\" ");
                error.printStackTrace();
                return null;
            });
            recordExit(1);
        }
    }

    /** Fixes the outcome. What the program does afterwards, as in `finally`, is ignored. */
    private void recordExit(int status) {
        if (hasExited) return;
        hasExited = stdout.isClosed = stderr.isClosed = true;
        if (new Object().hashCode() != hashBaseline + 1) {
            reply = USED_IDENTITY_HASH;
        } else if (!stdout.hasUnflushedBytes && !stderr.hasUnflushedBytes
                && THREADS.getCurrentThreadAllocatedBytes() <= maxAllocatedBytes) {
            reply = status & 0xFF;
        }
    }

    private static void removeLauncherFrames(Throwable error, Set<Throwable> visited) {
        if (error == null || !visited.add(error)) return;
        error.setStackTrace(Arrays.stream(error.getStackTrace())
                .takeWhile(frame -> !frame.getClassName().startsWith("tournament."))
                .toArray(StackTraceElement[]::new));
        removeLauncherFrames(error.getCause(), visited);
        for (var suppressed : error.getSuppressed()) removeLauncherFrames(suppressed, visited);
    }

    /** Returns the result of `action`, whose identity hash codes don't count as the program's. */
    private static <T> T excludeHashes(Action<T> action) {
        int adjustment = current.hashBaseline - new Object().hashCode();
        try {
            return action.call();
        } catch (Throwable error) {
            Runtime.getRuntime().halt(1);
            return null;
        } finally {
            current.hashBaseline = new Object().hashCode() + adjustment + 1;
        }
    }

    // The targets of redirected calls. Each has the signature of the method that it replaces.

    public static void exit(int status) {
        current.recordExit(status);
        throw EXIT;
    }

    public static CallSite metafactory(MethodHandles.Lookup caller, String name,
            MethodType factoryType, MethodType erasedType, MethodHandle target,
            MethodType dynamicType) {
        return excludeHashes(() -> LambdaMetafactory.metafactory(
                caller, name, factoryType, erasedType, target, dynamicType));
    }

    /** Linking a concatenation takes longer than most cases. It has no state, so it is reused. */
    public static CallSite makeConcatWithConstants(MethodHandles.Lookup caller, String name,
            MethodType type, String recipe, Object... constants) {
        return excludeHashes(() -> {
            MethodType erasedType = type.erase().changeReturnType(String.class);
            List<Object> key = List.of(erasedType, recipe, List.of(constants));
            if (!CONCATENATIONS.containsKey(key)) {
                CONCATENATIONS.put(key, StringConcatFactory.makeConcatWithConstants(
                        MethodHandles.lookup(), name, erasedType, recipe, constants));
            }
            return new ConstantCallSite(CONCATENATIONS.get(key).getTarget().asType(type));
        });
    }

    public static Object bootstrap(MethodHandles.Lookup caller, String name, TypeDescriptor type,
            Class<?> recordClass, String names, MethodHandle... getters) {
        return excludeHashes(
                () -> ObjectMethods.bootstrap(caller, name, type, recordClass, names, getters));
    }

    private static Charset getCharset(String stream) {
        String prefix = Runtime.version().feature() < 19 ? "sun." : "";
        String name = System.getProperty(prefix.concat(stream).concat(".encoding"));
        return name == null ? Charset.defaultCharset() : Charset.forName(name);
    }

    private static byte[] readBytes(DataInputStream input) throws IOException {
        return input.readNBytes(input.readInt());
    }

    private static String readString(DataInputStream input) throws IOException {
        return new String(readBytes(input), StandardCharsets.UTF_8);
    }

    private static void writeBytes(DataOutputStream output, byte[] content) throws IOException {
        output.writeInt(content.length);
        output.write(content);
    }

    private interface Action<T> {
        T call() throws Throwable;
    }

    private static final class ProgramLoader extends ClassLoader {
        ProgramLoader() {
            super(null);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return excludeHashes(() -> {
                byte[] content = CLASS_FILES.get(name);
                if (content == null) return Class.forName(name, false, null);
                Class<?> loaded = findLoadedClass(name);
                if (loaded == null) loaded = defineClass(name, content, 0, content.length);
                // Linking hashes the classes in a method's type, so they get their hash codes here.
                Objects.hash(loaded, java.lang.reflect.Array.newInstance(loaded, 0).getClass());
                return loaded;
            });
        }
    }

    private static final class Sink extends OutputStream {
        final ByteArrayOutputStream content = new ByteArrayOutputStream();
        boolean isClosed, hasUnflushedBytes;

        @Override
        public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            if (isClosed) return;
            content.write(bytes, offset, length);
            hasUnflushedBytes = true;
        }

        @Override
        public void flush() {
            hasUnflushedBytes = false;
        }

        @Override
        public void close() {
            flush();
        }
    }
}
