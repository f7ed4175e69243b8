import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class HiddenTest {
  @Test
  public void popUncoversThePreviousValue() {
    IntStack stack = new IntStack();
    stack.push(41);
    stack.push(42);
    stack.pop();
    assertEquals(41, stack.pop());
  }
}
