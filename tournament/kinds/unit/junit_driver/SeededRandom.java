package tournament.junit;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Gives a test the same random numbers on every program. {@link UsageScanner} redirects unseeded
 * generators here, and substitutes this class for ThreadLocalRandom.
 */
public final class SeededRandom extends Random {
  private static final SeededRandom INSTANCE = new SeededRandom();
  private static final Set<Method> LIBRARY_SEEDERS = ConcurrentHashMap.newKeySet();
  private static volatile long seed;

  public static SeededRandom current() {
    return INSTANCE;
  }

  public static double random() {
    return INSTANCE.nextDouble();
  }

  public static void shuffle(List<?> list) {
    Collections.shuffle(list, INSTANCE);
  }

  public static void shuffle(List<?> list, Random generator) {
    Collections.shuffle(list, generator);
  }

  /** Declared because Random has it only since Java 17. */
  public int nextInt(int origin, int bound) {
    if (origin >= bound) {
      throw new IllegalArgumentException("bound must be greater than origin");
    }
    return (int) (origin + Math.floorMod(nextLong(), (long) bound - origin));
  }

  /** Seeds every generator from {@code key}. */
  static void resetSeed(String key) {
    seed = key.hashCode() * 0x9E3779B97F4A7C15L;
    INSTANCE.setSeed(seed);
    LIBRARY_SEEDERS.forEach(SeededRandom::callSeeder);
  }

  /** Seeds {@code type} from now on if it has a static setSeed(long), as StdRandom does. */
  static void registerLibraryClass(Class<?> type) {
    try {
      Method seeder = type.getMethod("setSeed", long.class);
      if (Modifier.isStatic(seeder.getModifiers())) {
        LIBRARY_SEEDERS.add(seeder);
        callSeeder(seeder);
      }
    } catch (NoSuchMethodException | LinkageError error) {
      // It is no generator, or it needs an optional dependency that is missing.
    }
  }

  private static void callSeeder(Method seeder) {
    try {
      seeder.invoke(null, seed);
    } catch (ReflectiveOperationException error) {
      LIBRARY_SEEDERS.remove(seeder);
    }
  }
}
