package dev.sluice.toolbox;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.runtime.entrypoint.DynamicParametersConfigurationParserFactory;
import org.apache.flink.runtime.entrypoint.parser.CommandLineParser;
import org.apache.flink.runtime.security.SecurityConfiguration;
import org.apache.flink.runtime.security.SecurityUtils;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * Answers requests about the storage of jobs, with the file systems and the credentials of the jobs' own image.
 * protocol.go describes the requests and the answers.
 *
 * <p>All but Downloads run with every supported release of Flink, so they may use only what all of those have.
 */
public final class Toolbox {
    static final ObjectMapper JSON = new ObjectMapper();

    /** A mesh's proxy or a credential service may be ready only some seconds after the container. */
    private static final int ATTEMPTS = 3;
    private static final long PAUSE_SECONDS = 2;

    private Toolbox() {}

    /** The arguments are the file of the request, the file to write the answer to, and the JobManager's -D options. */
    public static void main(String[] args) throws IOException, InterruptedException {
        JsonNode request = JSON.readTree(new File(args[0]));
        String[] options = Arrays.copyOfRange(args, 2, args.length);
        String output = request.path("command").asText().equals("preflight")
                ? format(request, Preflight.answer(request, () -> initialize(options)))
                : answerAll(request, options);
        try (OutputStream out = new FileOutputStream(args[1])) {
            out.write(output.getBytes(StandardCharsets.UTF_8));
        }
        // A file system's threads would keep the JVM alive, and its shutdown hook may wait for a request that hangs.
        Runtime.getRuntime().halt(0);
    }

    /** Returns a line for each answer. */
    private static String answerAll(JsonNode request, String[] options) throws InterruptedException {
        boolean isBatch = request.path("command").asText().equals("batch");
        JsonNode requests = isBatch ? request.get("requests") : JSON.createArrayNode().add(request);
        Batch batch = new Batch(requests, () -> initialize(options), Toolbox::answerWithRetries);
        List<String> lines = new ArrayList<>();
        batch.answerWithin(request.path("timeoutSeconds").asLong())
                .forEach((index, answer) -> lines.add(format(requests.get(index), answer.put("index", index))));
        return String.join("\n", lines);
    }

    private static Configuration initialize(String[] options) throws Exception {
        Configuration configuration = GlobalConfiguration.loadConfiguration(
                new CommandLineParser<>(new DynamicParametersConfigurationParserFactory()).parse(options));
        FileSystem.initialize(configuration, PluginUtils.createPluginManagerFromRootFolder(configuration));
        SecurityUtils.install(new SecurityConfiguration(configuration));
        return configuration;
    }

    private static ObjectNode answerWithRetries(JsonNode request, Configuration configuration, Consumer<Path> onAccess)
            throws Exception {
        if (request.path("command").asText().equals("deleteZNodes")) {
            return ZNodes.delete(request, configuration); // Its client retries by itself.
        }
        return withRetries(() -> answer(request, new Storage(onAccess)));
    }

    static <T> T withRetries(Callable<T> access) throws Exception {
        for (int attempt = 1; attempt < ATTEMPTS; attempt++) {
            try {
                return access.call();
            } catch (IOException e) {
                System.err.println("Trying again: " + Storage.describe(e));
                TimeUnit.SECONDS.sleep(PAUSE_SECONDS);
            }
        }
        return access.call();
    }

    static ObjectNode failure(String cause) {
        return JSON.createObjectNode().put("failure", cause);
    }

    static ObjectNode answer(JsonNode request, Storage storage) throws IOException {
        Links links = new Links(storage, request.path("name"));
        Search search = new Search(storage, links);
        Job job = Job.of(request.path("job"));
        ObjectNode answer = JSON.createObjectNode().put("done", true);

        String command = request.path("command").asText();
        switch (command) {
            case "start":
                putPoint(answer, search.atStart(job));
                break;
            case "newest":
                putPoint(answer, search.newest(job));
                break;
            case "earlier":
                putPoint(answer, search.earlier(request.path("newerThan").asText()));
                break;
            case "list":
                new Listing(storage).list(links, job, request.path("limit").asInt(), answer);
                break;
            case "check":
                break;
            case "link":
                links.write(request.path("link"));
                measureLeftovers(new Leftovers(storage, links, request), answer);
                break;
            case "remove":
                new Leftovers(storage, links, request).remove(answer.putObject("leftovers"));
                break;
            default:
                throw new IllegalArgumentException("there is no command \"" + command + "\"");
        }
        if (request.has("check")) {
            new PathCheck(storage, search, links).check(request.get("check").asText(), job, answer);
        }
        return answer;
    }

    /** The link is what counts, so a failure to measure does not fail the request. */
    private static void measureLeftovers(Leftovers leftovers, ObjectNode answer) {
        ObjectNode report = answer.putObject("leftovers");
        try {
            leftovers.measure(report);
        } catch (IOException e) {
            report.put("failure", Storage.describe(e));
        }
    }

    private static void putPoint(ObjectNode answer, Search.Found found) {
        if (found != null) {
            answer.putObject("found")
                    .put("path", found.point.path.toString())
                    .put("savepoint", found.point.isSavepoint())
                    .put("written", found.point.written)
                    .put("jobId", found.jobId)
                    .put("mayBePassed", found.mayBePassed);
        }
    }

    /**
     * The answer to "start" is read by a script, and the path in it goes straight to Flink. Any other answer ends up in
     * the status of a pod, so it must hold no password.
     */
    static String format(JsonNode request, ObjectNode answer) {
        if (!request.path("command").asText().equals("start")) {
            return Storage.withoutPasswords(answer.toString());
        }
        if (answer.has("failure")) {
            return "failure " + answer.get("failure").asText();
        }
        if (answer.has("found")) {
            return "restore " + answer.get("found").get("path").asText();
        }
        return Job.of(request.path("job")).minCheckpoint > 0 ? "lost" : "none";
    }
}
