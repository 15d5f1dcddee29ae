package dev.sluice.toolbox;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InvalidClassException;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.CheckpointProperties;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.jobgraph.OperatorID;

/** A complete checkpoint or savepoint: one whose metadata Flink can load. */
final class RestorePoint {
    static final String METADATA = "_metadata";

    final Path path;
    /** When the metadata was written, in epoch milliseconds on the storage's clock. */
    final long written;
    final long id;
    final Set<OperatorID> operators;
    /** The job ended with this savepoint, and committed its output up to it. */
    final boolean stoppedJob;

    private RestorePoint(Path path, long written, CheckpointMetadata metadata) {
        this.path = path;
        this.written = written;
        id = metadata.getCheckpointId();
        operators = metadata.getOperatorStates().stream().map(OperatorState::getOperatorID).collect(Collectors.toSet());
        stoppedJob = stoppedJob(metadata);
    }

    /** Returns null if the directory has no metadata, or only a part of it. */
    static RestorePoint load(Storage storage, Path directory) throws IOException {
        FileStatus file = storage.status(new Path(directory, METADATA));
        CheckpointMetadata metadata = file == null ? null : loadMetadata(storage, file);
        return metadata == null ? null : new RestorePoint(directory, file.getModificationTime(), metadata);
    }

    /**
     * Returns null if the file is gone or half-written. The file is read whole before it is parsed, so that a broken
     * connection cannot pass for the end of the file.
     */
    static CheckpointMetadata loadMetadata(Storage storage, FileStatus file) throws IOException {
        byte[] content = storage.read(file);
        if (content == null || content.length < Integer.BYTES
                || ByteBuffer.wrap(content).getInt() != Checkpoints.HEADER_MAGIC_NUMBER) {
            return null;
        }
        ByteArrayInputStream in = new ByteArrayInputStream(content);
        try {
            return Checkpoints.loadCheckpointMetadata(
                    new DataInputStream(in), RestorePoint.class.getClassLoader(), file.getPath().getParent().toString());
        } catch (IOException | RuntimeException e) {
            boolean otherRelease = e instanceof InvalidClassException || e.getCause() instanceof ClassNotFoundException;
            if (in.available() == 0 && !otherRelease) {
                return null; // The parser ran into the end of the file.
            }
            throw new Unparsable(file, e);
        }
    }

    /** A file was read whole, and is corrupt or of another release of Flink. */
    static final class Unparsable extends IOException {
        private static final long serialVersionUID = 1;

        Unparsable(FileStatus file, Exception cause) {
            super(file.getPath().toString(), cause);
        }
    }

    private static boolean stoppedJob(CheckpointMetadata metadata) {
        try {
            CheckpointProperties properties = metadata.getCheckpointProperties();
            return properties != null && properties.isSynchronous();
        } catch (NoSuchMethodError e) {
            return false; // Flink 1.15 does not store the properties.
        }
    }

    boolean isSavepoint() {
        return number(path) < 0;
    }

    /** Returns the N of a directory that is named chk-N, or else -1. */
    static long number(Path directory) {
        String name = directory.getName();
        return name.matches("chk-\\d{1,18}") ? Long.parseLong(name.substring("chk-".length())) : -1;
    }
}
