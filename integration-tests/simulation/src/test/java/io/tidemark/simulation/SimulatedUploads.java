package io.tidemark.simulation;

import io.tidemark.core.Uploads;
import io.tidemark.core.Uploads.Upload;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;

/** Multipart uploads. Deleting a directory leaves them, as on S3. */
final class SimulatedUploads implements Uploads {
  private final World world;
  private final Connection connection;
  private final BiPredicate<String, byte[]> put;
  private final SimulatedProcess process;

  SimulatedUploads(
      SimulatedProcess process, Connection connection, BiPredicate<String, byte[]> put) {
    this.process = process;
    this.world = process.world;
    this.connection = connection;
    this.put = put;
  }

  @Override
  public Optional<String> objectSettings() {
    return Optional.of("plain");
  }

  @Override
  public Output start(String location) throws IOException {
    Upload upload = new Upload(location, "");
    connection.write(
        "START UPLOAD",
        location,
        () -> world.store.uploads.putIfAbsent(location, Store.NO_BYTES) == null);
    return new Output() {
      private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

      @Override
      public void write(int b) {
        bytes.write(b);
      }

      @Override
      public void close() throws IOException {
        if (!connection.write(
            "PUT PART",
            location,
            () -> world.store.uploads.replace(location, bytes.toByteArray()) != null)) {
          throw new FileNotFoundException(location + " is missing");
        }
      }

      @Override
      public Upload upload() {
        return upload;
      }

      @Override
      public void cancel() throws IOException {
        SimulatedUploads.this.cancel(upload);
      }
    };
  }

  @Override
  public void complete(Upload upload) throws IOException {
    String file = upload.location();
    if (!connection.write(
        "COMPLETE",
        file,
        () ->
            world.store.uploads.containsKey(file)
                && put.test(file, world.store.uploads.remove(file)))) {
      throw new FileNotFoundException(file);
    }
  }

  @Override
  public void cancel(Upload upload) throws IOException {
    connection.write(
        "CANCEL",
        upload.location(),
        () -> {
          if (world.store.uploads.remove(upload.location()) != null) {
            world.checker.publishing.discarded(process, upload.location());
          }
          return true;
        });
  }

  @Override
  public List<Upload> below(String directory) throws IOException {
    return connection.read(
        "LIST uploads",
        directory,
        1,
        () ->
            world.store.uploads.keySet().stream()
                .filter(file -> Store.isWithin(file, directory))
                .map(file -> new Upload(file, ""))
                .toList());
  }
}
