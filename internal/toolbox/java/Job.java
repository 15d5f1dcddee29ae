package dev.sluice.toolbox;

import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/** Says where one run of a job keeps its state. It is the type Job of protocol.go. */
final class Job {
    /** Flink puts so many digits of the job's ID into the name of a savepoint. */
    static final int SHORT_ID = 6;

    final String id;
    final String checkpointDir;
    final boolean sharedDir;
    final String savepointDir;
    final long since;
    final long minCheckpoint;
    final String from;

    private Job(JsonNode json) {
        id = json.path("id").asText();
        checkpointDir = json.path("checkpointDir").asText();
        sharedDir = json.path("sharedDir").asBoolean();
        savepointDir = json.path("savepointDir").asText();
        since = json.path("since").asLong();
        minCheckpoint = json.path("minCheckpoint").asLong();
        from = json.path("from").asText();
    }

    /** Returns null if the field is absent. */
    static Job of(JsonNode json) {
        return json.isObject() ? new Job(json) : null;
    }

    static boolean isId(String name) {
        return name.matches("[0-9a-f]{32}");
    }

    static String savepointPrefix(String id) {
        return "savepoint-" + id.substring(0, SHORT_ID) + "-";
    }
}
