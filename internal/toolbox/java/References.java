package dev.sluice.toolbox;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;

/**
 * The files that some checkpoints need. Paths are compared without scheme and bucket, because one file has many
 * addresses, such as s3:// and s3p://. That errs on the side of keeping a file.
 */
final class References {
    private final Storage storage;
    private final Search search;
    private final Set<String> paths = new HashSet<>();

    References(Storage storage, Search search) {
        this.storage = storage;
        this.search = search;
    }

    boolean include(Path file) {
        Path directory = file.getParent();
        return paths.contains(file.getPath()) || RestorePoint.number(directory) >= 0 && paths.contains(directory.getPath());
    }

    /** Adds the files of every checkpoint in a job's directory. */
    void addJob(Path directory) throws IOException {
        // A job that runs may replace its checkpoint meanwhile. The next one needs no old file that this one did not.
        List<Path> tried = Collections.emptyList();
        boolean loaded = false;
        for (List<Path> listed = search.checkpointsIn(directory); !loaded && !listed.equals(tried);
                listed = search.checkpointsIn(directory)) {
            for (Path checkpoint : listed) {
                loaded |= addCheckpoint(checkpoint);
            }
            tried = listed;
        }
    }

    /** Adds the files of a checkpoint or a savepoint, and returns whether it is complete. */
    boolean addCheckpoint(Path directory) throws IOException {
        paths.add(directory.getPath());
        FileStatus file = storage.status(new Path(directory, RestorePoint.METADATA));
        CheckpointMetadata metadata = file == null ? null : RestorePoint.loadMetadata(storage, file);
        if (metadata != null) {
            addPathsIn(metadata);
        }
        return metadata != null;
    }

    /**
     * Each release of Flink adds kinds of state handles, and each kind has its own accessors. So this follows every field
     * of the metadata, and finds the paths in handles that did not exist when it was written.
     */
    private void addPathsIn(CheckpointMetadata metadata) throws IOException {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        Deque<Iterable<?>> pending = new ArrayDeque<>();
        pending.push(Collections.singleton(metadata));
        while (!pending.isEmpty()) {
            for (Object value : pending.pop()) {
                if (value instanceof Path) {
                    paths.add(((Path) value).getPath());
                } else if (value != null && seen.add(value)) {
                    pushParts(value, pending);
                }
            }
        }
    }

    private static void pushParts(Object value, Deque<Iterable<?>> pending) throws IOException {
        Class<?> type = value.getClass();
        if (value instanceof Object[]) {
            pending.push(Arrays.asList((Object[]) value));
        } else if (value instanceof Map) {
            pending.push(((Map<?, ?>) value).values());
        } else if (value instanceof Collection) {
            pending.push((Iterable<?>) value);
        }
        for (; type != null && type.getName().startsWith("org.apache.flink."); type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive()) {
                    pending.push(Collections.singleton(read(field, value)));
                }
            }
        }
    }

    private static Object read(Field field, Object owner) throws IOException {
        try {
            field.setAccessible(true);
            return field.get(owner);
        } catch (IllegalAccessException e) {
            throw new IOException(field.toString(), e);
        }
    }
}
