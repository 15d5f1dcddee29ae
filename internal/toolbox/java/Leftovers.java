package dev.sluice.toolbox;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.util.StringUtils;

/**
 * The files that a resource's earlier runs have left, and that nothing needs. A file counts only if the ID of such a
 * run is in its path or in its content, because other jobs share the directories.
 */
final class Leftovers {
    /** Flink's high-availability files that are named at random. Each holds its job's ID. */
    private static final String HA_FILE = "(completedCheckpoint|submittedJobGraph|submittedExecutionPlan)[0-9a-f]+";

    private final Storage storage;
    private final Links links;
    private final JsonNode request;
    private final Job current;

    /** The IDs of jobs that are not earlier runs, whatever their prefix. */
    private final Set<String> otherIds = new HashSet<>();
    private final Set<String> earlierIds = new TreeSet<>();
    private final List<Path> earlierDirs = new ArrayList<>();
    private final List<FileStatus> files = new ArrayList<>();

    Leftovers(Storage storage, Links links, JsonNode request) {
        this.storage = storage;
        this.links = links;
        this.request = request;
        current = Job.of(request.path("job"));
    }

    /** Reports an upper bound: it does not ask the other jobs in the directory what they need. */
    void measure(ObjectNode report) throws IOException {
        find(false);
        report(report);
    }

    void remove(ObjectNode report) throws IOException {
        if (!links.isNewest(request.path("link"))) {
            throw new IOException("another resource of this name has used " + links.root() + " since");
        }
        find(true);
        // The metadata goes first, so that a removal that is cut short leaves no checkpoint that seems complete.
        files.sort(Comparator.comparing(file -> !file.getPath().getName().equals(RestorePoint.METADATA)));
        for (FileStatus file : files) {
            storage.delete(file.getPath());
        }
        for (Path directory : earlierDirs) {
            removeIfEmpty(directory);
        }
        report(report);
    }

    private void report(ObjectNode report) {
        report.put("files", files.size()).put("bytes", files.stream().mapToLong(FileStatus::getLen).sum());
    }

    private void find(boolean askOtherJobs) throws IOException {
        otherIds.addAll(links.namesakeIds());
        if (current != null) {
            otherIds.add(current.id);
        }
        for (JsonNode directory : request.path("keepJobs")) {
            otherIds.add(new Path(directory.asText()).getName());
        }
        links.ownIds().forEach(this::addIfEarlier);

        List<Path> otherDirs = new ArrayList<>();
        for (FileStatus entry : storage.list(links.root())) {
            String name = entry.getPath().getName();
            if (Job.isId(name) && !addRun(entry.getPath())) {
                otherDirs.add(entry.getPath());
            }
        }
        if (!files.isEmpty()) {
            References needed = neededFiles(askOtherJobs ? otherDirs : new ArrayList<>());
            files.removeIf(file -> needed.include(file.getPath()));
        }
        addHighAvailabilityFiles();
    }

    private boolean addIfEarlier(String id) {
        if (!otherIds.contains(id)) {
            earlierIds.add(id);
        }
        return earlierIds.contains(id);
    }

    private boolean isEarlier(String id) {
        return earlierIds.contains(id) || links.hasPrefix(id) && addIfEarlier(id);
    }

    /** Adds the checkpoint files in a job's directory, and returns true, if that job is an earlier run. */
    private boolean addRun(Path directory) throws IOException {
        String id = directory.getName();
        if (!isEarlier(id)) {
            return false;
        }
        List<FileStatus> found = new ArrayList<>();
        List<Path> subdirs = new ArrayList<>();
        for (FileStatus entry : storage.list(directory)) {
            if (entry.isDir() && entry.getPath().getName().matches("chk-\\d+|shared|taskowned")) {
                found.addAll(storage.files(entry.getPath()));
                subdirs.add(entry.getPath());
            }
        }
        // A job that has written since this resource was linked is not over. It may run in another Kubernetes cluster.
        long linkedAt = links.ownLastWritten();
        if (found.stream().anyMatch(file -> file.getModificationTime() > linkedAt)) {
            earlierIds.remove(id);
            otherIds.add(id);
            return false;
        }
        files.addAll(found);
        earlierDirs.addAll(subdirs);
        earlierDirs.add(directory);
        return true;
    }

    /** Incremental checkpoints go on using the files of the checkpoint that their job started from. */
    private References neededFiles(List<Path> otherDirs) throws IOException {
        References needed = new References(storage, new Search(storage, links));
        if (current != null && !current.checkpointDir.isEmpty()) {
            needed.addJob(storage.directory(current.checkpointDir));
        }
        for (JsonNode path : request.path("keepPaths")) {
            needed.addCheckpoint(Search.directoryOf(path.asText()));
        }
        for (JsonNode directory : request.path("keepJobs")) {
            needed.addJob(storage.directory(directory.asText()));
        }
        for (Path directory : otherDirs) {
            needed.addJob(directory);
        }
        return needed;
    }

    private void addHighAvailabilityFiles() throws IOException {
        if (!request.has("haDir")) {
            return;
        }
        for (FileStatus file : storage.files(new Path(request.path("jobResultDir").asText()))) {
            if (isEarlier(file.getPath().getName().replaceAll("(_DIRTY)?\\.json$", ""))) {
                files.add(file);
            }
        }
        Path haDir = new Path(request.get("haDir").asText());
        for (FileStatus blobs : storage.list(new Path(haDir, "blob"))) {
            if (isEarlier(blobs.getPath().getName().replaceAll("^job_", ""))) {
                files.addAll(storage.files(blobs.getPath()));
                earlierDirs.add(blobs.getPath());
            }
        }
        for (FileStatus file : storage.list(haDir)) {
            if (file.getPath().getName().matches(HA_FILE) && belongsToEarlierRun(file)) {
                files.add(file);
            }
        }
    }

    private boolean belongsToEarlierRun(FileStatus file) throws IOException {
        byte[] bytes = earlierIds.isEmpty() ? null : storage.read(file);
        if (bytes == null) {
            return false;
        }
        String content = new String(bytes, StandardCharsets.ISO_8859_1);
        return earlierIds.stream().anyMatch(id -> holds(content, id))
                && otherIds.stream().filter(Job::isId).noneMatch(id -> holds(content, id));
    }

    /** Java serializes a job ID as its 16 bytes. */
    private static boolean holds(String content, String jobId) {
        return content.contains(new String(StringUtils.hexStringToByte(jobId), StandardCharsets.ISO_8859_1));
    }

    private void removeIfEmpty(Path directory) throws IOException {
        if (storage.files(directory).isEmpty()) {
            storage.delete(directory);
        }
    }
}
