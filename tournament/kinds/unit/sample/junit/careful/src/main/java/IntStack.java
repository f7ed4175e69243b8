import java.util.Arrays;

public class IntStack {
  private int[] values = new int[1];
  private int size;

  public void push(int value) {
    if (size == values.length) {
      values = Arrays.copyOf(values, 2 * size);
    }
    values[size++] = value;
  }

  public int pop() {
    int value = peek();
    size--;
    return value;
  }

  public int peek() {
    if (size == 0) {
      throw new IllegalStateException();
    }
    return values[size - 1];
  }

  public int size() {
    return size;
  }
}
