import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IntStackTest {
  private final IntStack stack = new IntStack();

  @ParameterizedTest
  @ValueSource(ints = {1, 20})
  void popReturnsTheLastValue(int count) {
    for (int value = 1; value <= count; value++) {
      stack.push(value);
    }
    assertEquals(count, stack.pop());
  }

  @Test
  void peekRejectsAnEmptyStack() {
    assertThrows(IllegalStateException.class, () -> stack.peek());
  }
}
