package tournament.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One suite to compile, discover or run. protocol.py defines the format. */
final class Job {
  String command;
  private final Map<String, List<byte[][]>> records = new HashMap<>();

  /** Returns the next job in {@code input}, or null at its end. */
  static Job readJob(BufferedReader input) throws IOException {
    Job job = new Job();
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ", -1);
      if (List.of("compile", "discover", "run").contains(words[0])) {
        job.command = words[0];
        return job;
      }
      byte[][] fields = new byte[words.length - 1][];
      for (int index = 0; index < fields.length; index++) {
        fields[index] = Base64.getDecoder().decode(words[index + 1]);
      }
      job.records.computeIfAbsent(words[0], name -> new ArrayList<>()).add(fields);
    }
    return null;
  }

  List<byte[][]> listRecords(String name) {
    return records.getOrDefault(name, List.of());
  }

  /** Returns the first field of each record called {@code name}. */
  List<String> listValues(String name) {
    List<String> values = new ArrayList<>();
    listRecords(name).forEach(fields -> values.add(decodeField(fields[0])));
    return values;
  }

  double getTimeoutSeconds(boolean isForTest) {
    return Double.parseDouble(decodeField(listRecords("timeouts").get(0)[isForTest ? 1 : 0]));
  }

  static String decodeField(byte[] field) {
    return new String(field, UTF_8);
  }
}
