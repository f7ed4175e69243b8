import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class IntStackTest {
  @Test
  public void peekReturnsTheOnlyValue() {
    IntStack stack = new IntStack();
    stack.push(7);
    assertEquals(7, stack.peek());
  }

  @Test(expected = IllegalStateException.class)
  public void popRejectsAnEmptyStack() {
    IntStack stack = new IntStack();
    stack.pop();
  }
}
