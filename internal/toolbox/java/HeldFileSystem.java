package dev.sluice.toolbox;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Paths;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

/**
 * Holds a job until its restore point is known. It runs inside the JobManager.
 *
 * <p>The job's restore path has this file system's scheme, and names a local file. Flink looks that path up after
 * main() has submitted the job, and before it deploys a task. The answer waits until the file holds the real path.
 * A JobManager that lacks this class fails the job, so a held job never starts by mistake.
 */
public final class HeldFileSystem extends LocalFileSystem {
    private static final long POLL_MILLIS = 20;
    private static final int EXIT_TERMINATED = 143;

    /** Flink finds this class through the jar's list of services. */
    public static final class Factory implements FileSystemFactory {
        @Override
        public String getScheme() {
            return "sluice-held";
        }

        @Override
        public FileSystem create(URI uri) {
            return new HeldFileSystem();
        }
    }

    /** Returns the status of the real metadata file. Flink takes all else from that file's own path. */
    @Override
    public FileStatus getFileStatus(Path held) throws IOException {
        Path directory = Search.directoryOf(awaitContent(held.getPath()));
        return directory.getFileSystem().getFileStatus(new Path(directory, RestorePoint.METADATA));
    }

    private static String awaitContent(String file) throws IOException {
        String content = read(file);
        if (!content.isEmpty()) {
            return content;
        }
        // Flink's own shutdown would wait for this call until the pod is killed. A held job has nothing to clean up.
        Thread exit = new Thread(() -> Runtime.getRuntime().halt(EXIT_TERMINATED));
        Runtime.getRuntime().addShutdownHook(exit);
        System.out.println("Sluice holds the job until its restore point is known.");
        try {
            while (content.isEmpty()) {
                Thread.sleep(POLL_MILLIS);
                content = read(file);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the wait for the job's restore point was interrupted");
        } finally {
            Runtime.getRuntime().removeShutdownHook(exit);
        }
        System.out.println("Sluice releases the job, to start from " + Storage.withoutPasswords(content));
        return content;
    }

    private static String read(String file) throws IOException {
        try {
            return new String(Files.readAllBytes(Paths.get(file)), StandardCharsets.UTF_8);
        } catch (NoSuchFileException e) {
            return ""; // The kubelet is replacing the volume's files.
        }
    }
}
