package dev.sluice.sql;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.operations.ModifyOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.SinkModifyOperation;
import org.apache.flink.table.operations.StatementSetOperation;
import org.apache.flink.table.operations.command.ResetOperation;
import org.apache.flink.table.operations.command.SetOperation;

/**
 * The main class of a SQL job. It runs the script that lies in its own jar, which is the type Script of the Go package
 * internal/flink/sql. It prints no statement and no result, since both may hold secrets.
 */
public final class SqlRunner {
    private static final String SCRIPT_FILE = "sluice-sql.json";
    private static final String RUNTIME_MODE = "execution.runtime-mode";
    private static final String CATALOG_STORE = "table.catalog-store.kind";
    private static final String IN_MEMORY = "generic_in_memory";

    private final JsonNode statements;
    private final Map<String, String> initialSettings;
    private final Set<String> changedKeys = new HashSet<>();
    private final SqlText text = new SqlText();
    private final TableEnvironmentInternal tables;

    private SqlRunner(Map<String, String> settings) throws IOException {
        JsonNode script;
        try (InputStream file = Thread.currentThread().getContextClassLoader().getResourceAsStream(SCRIPT_FILE)) {
            script = new ObjectMapper().readTree(file);
        }
        statements = script.path("statements");
        initialSettings = new HashMap<>(settings);
        // A session job cannot wait for its result, and Sluice watches the job itself.
        initialSettings.put("table.dml-sync", "false");
        if (script.has("runtimeMode")) {
            // It chooses the planner, so it cannot be set later.
            initialSettings.put(RUNTIME_MODE, script.get("runtimeMode").asText());
        }
        tables = (TableEnvironmentInternal) TableEnvironment.create(
                EnvironmentSettings.newInstance().withConfiguration(Configuration.fromMap(initialSettings)).build());
    }

    /** With the argument --plan, it is for Flink's request for the plan of a jar, and only checks the script. */
    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment environment = StreamExecutionEnvironment.getExecutionEnvironment();
        // Flink passes all other settings on by itself, but looks for a catalog store only among these.
        Map<String, String> settings = new HashMap<>(environment.getConfiguration().toMap());
        settings.keySet().removeIf(key -> !key.startsWith("table.") && !key.equals(RUNTIME_MODE));
        if (args.length == 0) {
            new SqlRunner(settings).run();
            return;
        }
        if (!args[0].equals("--plan")) {
            throw new IllegalArgumentException("A SQL job takes no arguments.");
        }
        plan(settings);
        // That request fails unless the program ends in a job. Flink does not run it.
        environment.fromSequence(0, 0).print();
        environment.execute();
    }

    /** Throws what a run would throw before its job starts. It changes nothing outside this process. */
    public static void plan(Map<String, String> settings) throws IOException {
        new SqlRunner(settings).check();
    }

    private void run() {
        for (JsonNode statement : statements) {
            try {
                execute(text.of(statement));
            } catch (RuntimeException | LinkageError | AssertionError e) {
                throw text.failure(statement, e);
            }
        }
    }

    /** What follows a statement that has to be left out may depend on it, so only its syntax can be checked. */
    private void check() {
        boolean isComplete = initialSettings.getOrDefault(CATALOG_STORE, IN_MEMORY).equals(IN_MEMORY);
        for (JsonNode statement : statements) {
            try {
                String sql = text.of(statement);
                String effect = statement.get("effect").asText();
                if (isComplete && effect.equals("job")) {
                    explain(sql);
                } else if (isComplete && staysInProcess(effect)) {
                    execute(sql);
                } else {
                    isComplete = false;
                    checkSyntax(sql);
                }
            } catch (RuntimeException | LinkageError | AssertionError e) {
                throw text.failure(statement, e);
            }
        }
    }

    /** Flink's own catalog is in memory. Any further one may be shared with the job that still runs. */
    private boolean staysInProcess(String effect) {
        return effect.equals("session") || effect.equals("catalog") && tables.listCatalogs().length == 1;
    }

    private Operation parse(String sql) {
        return tables.getParser().parse(sql).get(0);
    }

    private void checkSyntax(String sql) {
        try {
            parse(sql);
        } catch (SqlParserException e) {
            throw e;
        } catch (RuntimeException e) {
            // The statement may name what an earlier one would have created.
        }
    }

    /** Not every release can explain other jobs, such as CREATE TABLE AS. Parsing validates their queries. */
    private void explain(String sql) {
        Operation operation = parse(sql);
        boolean onlyInserts = operation instanceof SinkModifyOperation;
        if (operation instanceof StatementSetOperation) {
            List<ModifyOperation> members = ((StatementSetOperation) operation).getOperations();
            onlyInserts = members.stream().allMatch(SinkModifyOperation.class::isInstance);
        }
        if (onlyInserts) {
            tables.explainSql(sql);
        }
    }

    /** Flink parses SET and RESET, and leaves it to its clients to carry them out. */
    private void execute(String sql) {
        Operation operation = parse(sql);
        if (operation instanceof SetOperation) {
            SetOperation set = (SetOperation) operation;
            if (set.getKey().isPresent() && set.getValue().isPresent()) {
                String key = set.getKey().get().trim();
                changedKeys.add(key);
                tables.getConfig().set(key, set.getValue().get().trim());
            }
        } else if (operation instanceof ResetOperation) {
            reset(((ResetOperation) operation).getKey());
        } else {
            tables.executeInternal(operation);
        }
    }

    private void reset(Optional<String> only) {
        for (String key : changedKeys) {
            if (only.isPresent() && !only.get().trim().equals(key)) {
                continue;
            }
            if (initialSettings.containsKey(key)) {
                tables.getConfig().set(key, initialSettings.get(key));
            } else {
                tables.getConfig().getConfiguration().removeKey(key);
            }
        }
    }
}
