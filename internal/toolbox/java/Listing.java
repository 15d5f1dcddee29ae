package dev.sluice.toolbox;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** Lists the complete checkpoints and savepoints of all runs of a job, for a user to choose from. */
final class Listing {
    private final Storage storage;
    /** Says of each directory that may hold a restore point whether another job may have written it. */
    private final Map<Path, Boolean> candidates = new HashMap<>();

    Listing(Storage storage) {
        this.storage = storage;
    }

    /** Adds the newest points to the answer, up to the limit. The job may be null. */
    void list(Links links, Job job, int limit, ObjectNode answer) throws IOException {
        addName(links, job);
        for (Links other : links.ofOtherNames()) {
            addName(other, null);
        }
        List<Path> directories = new ArrayList<>(candidates.keySet());
        List<FileStatus> files = storage.statuses(
                directories.stream().map(path -> new Path(path, RestorePoint.METADATA)).collect(Collectors.toList()));
        Map<Path, FileStatus> metadataOf = new HashMap<>();
        for (int i = 0; i < files.size(); i++) {
            metadataOf.put(directories.get(i), files.get(i));
        }
        directories.removeIf(path -> metadataOf.get(path) == null);
        directories.sort(Comparator.comparingLong((Path path) -> metadataOf.get(path).getModificationTime()).reversed());

        ArrayNode points = answer.putArray("points");
        for (Path directory : directories) {
            if (points.size() == limit) {
                break;
            }
            FileStatus file = metadataOf.get(directory);
            CheckpointMetadata metadata = loadIfReadable(file);
            if (metadata != null) {
                points.addObject()
                        .put("path", directory.toString())
                        .put("savepoint", RestorePoint.number(directory) < 0)
                        .put("written", file.getModificationTime())
                        .put("bytes", metadata.getOperatorStates().stream().mapToLong(OperatorState::getStateSize).sum())
                        .put("mayBeForeign", candidates.get(directory));
            }
        }
    }

    /** Returns null for a file that this release of Flink cannot parse, and so could not restore. */
    private CheckpointMetadata loadIfReadable(FileStatus file) throws IOException {
        try {
            return RestorePoint.loadMetadata(storage, file);
        } catch (RestorePoint.Unparsable e) {
            return null;
        }
    }

    private void addName(Links links, Job job) throws IOException {
        Set<String> ids = new HashSet<>(links.ownIds());
        if (job != null) {
            ids.add(job.id);
        }
        if (job != null && !job.checkpointDir.isEmpty()) {
            addCheckpoints(links, storage.directory(job.checkpointDir));
        }
        Set<String> ofNamesake = links.namesakeIds();
        for (FileStatus entry : storage.list(links.root())) {
            String id = entry.getPath().getName();
            if (ids.contains(id) || links.hasPrefix(id) && !ofNamesake.contains(id)) {
                addCheckpoints(links, new Path(links.root(), id));
            }
        }
        addSavepoints(links, ids);
    }

    private void addCheckpoints(Links links, Path directory) throws IOException {
        for (Path checkpoint : new Search(storage, links).checkpointsIn(directory)) {
            add(checkpoint, false);
        }
    }

    /** A savepoint's name has only six digits of the job's ID. Other names, and other fixed IDs, may have the same. */
    private void addSavepoints(Links links, Set<String> ids) throws IOException {
        String own = Job.savepointPrefix(links.prefix());
        boolean shared = !links.namesakeIds().isEmpty() || links.otherNameBeginsLike(links.prefix().substring(0, Job.SHORT_ID));
        Set<String> prefixes = ids.stream().map(Job::savepointPrefix).collect(Collectors.toSet());
        Path directory = storage.directory(links.savepointDir());
        for (FileStatus entry : storage.list(directory)) {
            String name = entry.getPath().getName();
            if (name.startsWith(own) || prefixes.stream().anyMatch(name::startsWith)) {
                add(new Path(directory, name), shared || !name.startsWith(own));
            }
        }
    }

    /** Flink reports file:/a for the directory that a spec calls file:///a. Their URIs are equal, so each counts once. */
    private void add(Path directory, boolean mayBeForeign) {
        candidates.putIfAbsent(directory, mayBeForeign);
    }
}
