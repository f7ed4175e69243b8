import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class IntStackTest {
  @Test
  public void newStackIsEmpty() {
    IntStack stack = new IntStack();
    assertEquals(0, stack.size());
  }
}
