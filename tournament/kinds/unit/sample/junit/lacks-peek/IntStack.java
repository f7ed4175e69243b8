import java.util.ArrayList;
import java.util.List;

public class IntStack {
  private final List<Integer> values = new ArrayList<>();

  public void push(int value) {
    values.add(value);
  }

  public int pop() {
    int value = top();
    values.remove(size() - 1);
    return value;
  }

  public int top() {
    if (values.isEmpty()) {
      throw new IllegalStateException("the stack is empty");
    }
    return values.get(size() - 1);
  }

  public int size() {
    return values.size();
  }
}
