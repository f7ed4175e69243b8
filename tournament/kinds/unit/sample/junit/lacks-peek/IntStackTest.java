import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class IntStackTest {
  @Test
  public void pushIncreasesTheSize() {
    IntStack stack = new IntStack();
    stack.push(5);
    assertEquals(1, stack.size());
  }

  @Test
  public void popDecreasesTheSize() {
    IntStack stack = new IntStack();
    stack.push(5);
    stack.pop();
    assertEquals(0, stack.size());
  }

  @Test
  public void topReturnsTheOnlyValue() {
    IntStack stack = new IntStack();
    stack.push(5);
    assertEquals(5, stack.top());
  }
}
