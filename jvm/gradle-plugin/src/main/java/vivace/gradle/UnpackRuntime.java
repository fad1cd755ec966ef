package vivace.gradle;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.TaskAction;
import org.gradle.work.DisableCachingByDefault;

/** Copies the runtime out of the plugin, so that the two always match. */
@DisableCachingByDefault(because = "A cache would be no quicker than the copy")
public abstract class UnpackRuntime extends DefaultTask {
  @OutputFile
  public abstract RegularFileProperty getOutput();

  @TaskAction
  public void unpack() throws IOException {
    File output = getOutput().get().getAsFile();
    try (InputStream packed = UnpackRuntime.class.getResourceAsStream(output.getName())) {
      Files.write(output.toPath(), packed.readAllBytes());
    }
  }
}
