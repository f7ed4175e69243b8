import java.util.ArrayList;
import java.util.List;

public class IntStack {
  private final List<Integer> values = new ArrayList<>();

  public void push(int value) {
    values.add(value);
  }

  public int pop() {
    int value = peek();
    values.remove(0);
    return value;
  }

  public int peek() {
    if (values.isEmpty()) {
      throw new IllegalStateException("the stack is empty");
    }
    return values.get(0);
  }

  public int size() {
    return values.size();
  }
}
