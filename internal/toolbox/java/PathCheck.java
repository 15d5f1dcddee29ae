package dev.sluice.toolbox;

import java.io.IOException;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** Says why a job could not be restored from a path, and which good one is nearest to it. */
final class PathCheck {
    private final Storage storage;
    private final Search search;
    private final Links links;

    PathCheck(Storage storage, Search search, Links links) {
        this.storage = storage;
        this.search = search;
        this.links = links;
    }

    /** Adds nothing to the answer if the path is good. The job may be null. */
    void check(String path, Job job, ObjectNode answer) {
        String fault = fault(path);
        if (fault == null) {
            return;
        }
        answer.put("unusable", fault);
        try {
            RestorePoint nearest = nearest(Search.directoryOf(path), job);
            if (nearest != null) {
                answer.put("nearest", nearest.path.toString());
            }
        } catch (IOException | IllegalArgumentException e) {
            System.err.println("No other restore point can be suggested: " + Storage.describe(e));
        }
    }

    private String fault(String text) {
        try {
            Path path = new Path(text);
            FileStatus status = storage.status(path);
            if (status == null) {
                return "does not exist";
            }
            FileStatus metadata = status.isDir() ? storage.status(new Path(path, RestorePoint.METADATA)) : status;
            if (metadata == null) {
                return "holds no " + RestorePoint.METADATA + " file";
            }
            return RestorePoint.loadMetadata(storage, metadata) == null ? "has damaged or half-written metadata" : null;
        } catch (IOException | IllegalArgumentException e) {
            return "cannot be read: " + Storage.describe(e);
        }
    }

    /** Looks in the path, beside it, and then at the job's own state. It never suggests the savepoint of another job. */
    private RestorePoint nearest(Path path, Job job) throws IOException {
        RestorePoint near = null;
        try {
            near = newestIn(path);
            if (near == null && path.getParent() != null) {
                near = newestIn(path.getParent());
            }
        } catch (IOException e) {
            System.err.println("Nothing near the path can be read: " + Storage.describe(e));
        }
        if (near != null) {
            return near;
        }
        Search.Found own = job == null ? search.earlier("") : search.newest(job);
        return own == null ? null : own.point;
    }

    private RestorePoint newestIn(Path directory) throws IOException {
        RestorePoint checkpoint = search.newestCheckpoint(directory, point -> true);
        return checkpoint != null ? checkpoint : search.newestSavepoint(links.prefix(), directory.toString(), 0, point -> true);
    }
}
