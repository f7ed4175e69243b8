package tournament.junit;

import java.util.TreeMap;

/** A source file with replacements, each of which keeps the line numbers of what follows it. */
final class EditedSource {
  final String original;
  final StringBuilder published; // the original, with the unusable helpers overwritten by spaces
  private final TreeMap<Integer, Edit> edits = new TreeMap<>(); // by offset in the original
  private final TreeMap<Integer, Edit> pendingEdits = new TreeMap<>();

  private static final class Edit {
    int end;
    String text;
  }

  EditedSource(String original) {
    this.original = original;
    published = new StringBuilder(original);
  }

  /** Schedules a replacement. Offsets are in the text that applyEdits last returned. */
  void replaceRange(long start, long end, String text) {
    Edit edit = new Edit();
    int originalStart = toOriginalOffset(start);
    edit.end = toOriginalOffset(end);
    edit.text = text + original.substring(originalStart, edit.end).replaceAll("[^\n]", "");
    pendingEdits.putIfAbsent(originalStart, edit);
  }

  void omitFromPublished(long start, long end) {
    for (int offset = toOriginalOffset(start); offset < toOriginalOffset(end); offset++) {
      if (original.charAt(offset) != '\n' && !Character.isSurrogate(original.charAt(offset))) {
        published.setCharAt(offset, ' ');
      }
    }
  }

  boolean hasPendingEdits() {
    return !pendingEdits.isEmpty();
  }

  /** Returns the text with all replacements, except those within a larger one. */
  String applyEdits() {
    edits.putAll(pendingEdits);
    pendingEdits.clear();
    StringBuilder text = new StringBuilder();
    int offset = 0;
    for (var entry : new TreeMap<>(edits).entrySet()) {
      if (entry.getKey() < offset) {
        edits.remove(entry.getKey());
      } else {
        text.append(original, offset, entry.getKey()).append(entry.getValue().text);
        offset = entry.getValue().end;
      }
    }
    return text.append(original, offset, original.length()).toString();
  }

  int toOriginalOffset(long editedOffset) {
    int shift = 0;
    for (var entry : edits.entrySet()) {
      Edit edit = entry.getValue();
      if (entry.getKey() + shift + edit.text.length() > editedOffset) {
        return (int) Math.min(editedOffset - shift, entry.getKey());
      }
      shift += edit.text.length() - (edit.end - entry.getKey());
    }
    return (int) editedOffset - shift;
  }
}
