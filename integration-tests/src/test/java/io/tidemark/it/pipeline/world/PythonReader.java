package io.tidemark.it.pipeline.world;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** One Python process, which answers each request with a directory's rows. */
public final class PythonReader implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Process process;
  private final Writer requests;
  private final BufferedReader answers;

  PythonReader(Path project) throws IOException {
    Process lookUp =
        new ProcessBuilder(project.resolve(".ci/python").toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String python = new String(lookUp.getInputStream().readAllBytes(), UTF_8).strip();
    Path script = project.resolve("integration-tests/src/test/resources/pipeline/reader.py");
    ProcessBuilder command =
        new ProcessBuilder(python, script.toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    command.environment().put("PYTHONPATH", project.resolve("python/src").toString());
    process = command.start();
    requests = process.outputWriter(UTF_8);
    answers = process.inputReader(UTF_8);
  }

  /** By {@code tidemark.dataset}. */
  public Contents withTidemark(Path directory, String format) {
    return ask("tidemark", directory, format);
  }

  /** By pyarrow alone, which reads each file whose name is not hidden. */
  public Contents withoutTidemark(Path directory, String format) {
    return ask("plain", directory, format);
  }

  @Override
  public void close() {
    process.destroy();
  }

  private Contents ask(String reader, Path directory, String format) {
    try {
      requests.write(JSON.writeValueAsString(List.of(reader, directory.toString(), format)) + "\n");
      requests.flush();
      String line = answers.readLine();
      if (line == null) {
        throw new IOException("The Python reader has exited");
      }
      JsonNode answer = JSON.readTree(line);
      if (answer.has("error")) {
        throw new AssertionError(
            "The %s reader in Python failed: %s".formatted(reader, answer.get("error").asText()));
      }
      return new Contents(
          JSON.convertValue(answer.get("columns"), new TypeReference<List<String>>() {}),
          JSON.convertValue(answer.get("rows"), new TypeReference<List<Map<String, Long>>>() {}));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
