package dev.sluice.sql;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/** Puts the values of variables into statements, and takes them out of failures again. */
final class SqlText {
    private static final int MAX_CAUSES = 20;
    private static final int MAX_CAUSE_LENGTH = 400;

    private final List<String> secrets = new ArrayList<>();

    /** The statement keeps its place in the script, so that Flink's messages name the script's own lines. */
    String of(JsonNode statement) {
        StringBuilder sql = new StringBuilder();
        for (int line = 1; line < statement.get("line").asInt(); line++) {
            sql.append('\n');
        }
        for (int column = 1; column < statement.get("column").asInt(); column++) {
            sql.append(' ');
        }
        for (JsonNode part : statement.get("parts")) {
            sql.append(part.has("variable") ? quoted(part.get("variable").asText()) : part.path("text").asText());
        }
        return sql.toString();
    }

    /** A variable always stands inside a string literal, where only a quote has a meaning. */
    private String quoted(String variable) {
        String value = System.getenv(variable);
        if (value == null) {
            throw new IllegalArgumentException("The JobManager has no environment variable " + variable + ".");
        }
        String quoted = value.replace("'", "''");
        remember(value);
        remember(quoted);
        // The parser quotes a token with the escapes of Java.
        StringBuilder escaped = new StringBuilder();
        for (char c : quoted.toCharArray()) {
            int special = "\b\t\n\f\r\"'\\".indexOf(c);
            if (special >= 0) {
                escaped.append('\\').append("btnfr\"'\\".charAt(special));
            } else {
                escaped.append(c < ' ' || c > '~' ? String.format("\\u%04x", (int) c) : String.valueOf(c));
            }
        }
        remember(escaped.toString());
        return quoted;
    }

    /** The longest comes first, since one secret may hold another. */
    private void remember(String secret) {
        if (!secret.trim().isEmpty()) {
            secrets.add(secret.trim());
            secrets.sort(Comparator.comparingInt(String::length).reversed());
        }
    }

    /**
     * Returns an exception with the start of the outermost and of the innermost message. It drops the causes, because
     * Flink logs them all, and they quote statements and options.
     */
    RuntimeException failure(JsonNode statement, Throwable thrown) {
        Throwable root = thrown;
        Throwable kept = null;
        for (int depth = 0; root.getCause() != null && depth < MAX_CAUSES; depth++) {
            root = root.getCause();
            if (kept == null && isAboutSubmission(root)) {
                kept = root;
            }
        }
        String message = "The SQL statement at line " + statement.get("line") + " has failed. " + summary(thrown);
        if (!message.contains(summary(root))) {
            message += " Cause: " + summary(root);
        }
        RuntimeException failure = new IllegalArgumentException(message, kept);
        failure.setStackTrace(root.getStackTrace());
        return failure;
    }

    /** These say that the job may run, or has run, so Flink and Sluice must see them. They quote nothing of a script. */
    private static boolean isAboutSubmission(Throwable cause) {
        String text = cause.toString();
        return text.startsWith("org.apache.flink.runtime.client.DuplicateJobSubmissionException")
                || text.startsWith("org.apache.flink.runtime.rpc.exceptions.")
                || text.startsWith("org.apache.pekko.pattern.AskTimeoutException")
                || text.startsWith("java.util.concurrent.TimeoutException: Invocation of");
    }

    private String summary(Throwable cause) {
        // The message of one of Java's own exceptions may be no more than the name of a class or a host.
        boolean needsClass = cause.getMessage() == null || cause.getClass().getName().startsWith("java.");
        String summary = needsClass ? cause.toString() : cause.getMessage();
        for (String secret : secrets) {
            summary = summary.replace(secret, "***");
        }
        summary = summary.split("Table options are:|Was expecting|Available factory identifiers|Supported options:", 2)[0];
        summary = summary.replaceAll("\\s+", " ").trim();
        return summary.substring(0, Math.min(summary.length(), MAX_CAUSE_LENGTH));
    }
}
