package dev.sluice.toolbox;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.security.SecurityUtils;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** Finds what would keep Flink from running a spec in this container. Each check returns its fault, or null. */
final class Preflight {
    private static final Pattern MINOR_RELEASE = Pattern.compile("^\\d+\\.\\d+");
    private static final String PROBE_FILE = "_sluice-preflight";

    private Preflight() {}

    /** A fault in one check does not end the others, since Sluice may find that it does not count. */
    static ObjectNode answer(JsonNode request, Callable<Configuration> initialize) throws InterruptedException {
        ObjectNode answer = Toolbox.JSON.createObjectNode().put("done", true);
        ObjectNode faults = answer.putObject("faults");
        putFirst(faults, "flinkVersion", versionFault(request.path("flinkVersion").asText()));
        if (!request.has("programs") && !request.has("stateDirs") && !request.has("quorum")) {
            return answer;
        }

        Configuration configuration;
        try {
            configuration = initialize.call();
        } catch (Exception e) {
            putFirst(faults, "start", "Flink cannot start: " + Storage.describe(e));
            return answer;
        }
        for (JsonNode program : request.path("programs")) {
            putFirst(faults, "program", ProgramCheck.fault(program, configuration));
        }
        for (JsonNode directory : request.path("stateDirs")) {
            if (!faults.has("storage")) {
                putFirst(faults, "storage", storageFault(directory.asText(), request.path("timeoutSeconds").asLong()));
            }
        }
        if (request.has("quorum") && !faults.has("storage")) {
            putFirst(faults, "storage", ZNodes.fault(request.get("quorum").asText(), configuration));
        }
        return answer;
    }

    private static void putFirst(ObjectNode faults, String check, String fault) {
        if (fault != null && !faults.has(check)) {
            faults.put(check, fault);
        }
    }

    /** A build that does not say which release it is passes. */
    private static String versionFault(String expected) {
        String actual = EnvironmentInformation.getVersion();
        Matcher release = MINOR_RELEASE.matcher(actual);
        if (expected.isEmpty() || !release.find() || release.group().equals(expected)) {
            return null;
        }
        return "The image holds Flink " + actual + ", and flinkVersion says " + expected + ".";
    }

    private static String storageFault(String directory, long seconds) throws InterruptedException {
        // Two resources may probe one directory at the same time.
        String suffix = "-" + UUID.randomUUID();
        FutureTask<Void> probe = new FutureTask<>(() -> SecurityUtils.getInstalledContext()
                .runSecured(() -> Toolbox.withRetries(() -> writeAndRead(directory, PROBE_FILE + suffix))));
        new Thread(probe).start();
        String cannot = "The state directory " + directory + " cannot be used: ";
        try {
            probe.get(seconds, TimeUnit.SECONDS);
            return null;
        } catch (TimeoutException e) {
            return cannot + "it gave no answer within " + seconds + " s";
        } catch (ExecutionException e) {
            // The message goes into a status, which should not change with each try.
            return cannot + Storage.describe(Storage.rootCause(e)).replace(suffix, "");
        }
    }

    private static Void writeAndRead(String directory, String name) throws IOException {
        Storage storage = new Storage(path -> {});
        Path file = new Path(storage.directory(directory), name);
        try {
            storage.create(file, "Sluice checks that it can write here.\n".getBytes(StandardCharsets.UTF_8));
            FileStatus written = storage.status(file);
            if (written == null || storage.read(written) == null) {
                throw new IOException("a file that was written is not there");
            }
            return null;
        } finally {
            deleteIfAllowed(storage, file);
        }
    }

    /** A job runs without the right to delete. */
    private static void deleteIfAllowed(Storage storage, Path file) {
        try {
            storage.delete(file);
        } catch (IOException e) {
            System.err.println("The file stays: " + Storage.describe(e));
        }
    }
}
