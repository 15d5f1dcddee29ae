package dev.sluice.toolbox;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.client.program.PackagedProgram;
import org.apache.flink.client.program.ProgramInvocationException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.entrypoint.ClusterEntrypointUtils;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/**
 * Has Flink load a job's program, as a JobManager does before it calls main(). Flink loads the entry class without
 * initializing it, so none of the job's code runs. The script of a SQL job is planned.
 */
final class ProgramCheck {
    private ProgramCheck() {}

    /** Takes the type Program of protocol.go. Returns why Flink cannot load it, or null. */
    static String fault(JsonNode program, Configuration configuration) {
        String cause = cause(program, configuration);
        if (cause == null || !program.has("job")) {
            return cause;
        }
        return "The session job " + program.get("job").asText() + " could not start again. " + cause;
    }

    private static String cause(JsonNode program, Configuration configuration) {
        if (program.has("downloads")) {
            try (Downloads downloads = new Downloads(configuration)) {
                return load(program, downloads.fetch(program.get("downloads")), configuration);
            } catch (IOException | RuntimeException e) {
                return "Flink cannot download the program: " + Storage.describe(e);
            }
        }
        List<File> jars = new ArrayList<>();
        if (program.has("jar")) {
            jars.add(new File(program.get("jar").asText()));
        }
        return load(program, jars, configuration);
    }

    /** The first of the jars is the job's own. */
    private static String load(JsonNode program, List<File> jars, Configuration configuration) {
        PackagedProgram.Builder builder = PackagedProgram.newBuilder().setConfiguration(configuration);
        if (!jars.isEmpty()) {
            if (Files.notExists(jars.get(0).toPath())) {
                return "The jar " + jars.get(0) + " does not exist.";
            }
            builder.setJarFile(jars.get(0));
        }
        if (program.has("entryClass")) {
            builder.setEntryPointClassName(program.get("entryClass").asText());
        }
        try {
            List<URL> classpath = classpath(program);
            for (File jar : jars) {
                classpath.add(jar.toURI().toURL());
            }
            try (PackagedProgram loaded = builder.setUserClassPaths(classpath).build()) {
                return program.path("sql").asBoolean() ? planScript(loaded, configuration) : null;
            }
        } catch (ProgramInvocationException | IOException | RuntimeException e) {
            return "Flink cannot load the program: " + Downloads.withoutFolder(Storage.describe(e));
        }
    }

    /** The class SqlRunner is in the job's jar, and finds connectors through the thread's class loader. */
    private static String planScript(PackagedProgram loaded, Configuration configuration) {
        ClassLoader loader = loaded.getUserCodeClassLoader();
        ClassLoader original = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(loader);
        try {
            loader.loadClass(loaded.getMainClassName()).getMethod("plan", Map.class).invoke(null, configuration.toMap());
            return null;
        } catch (InvocationTargetException e) {
            boolean isOfStatement = e.getCause() instanceof IllegalArgumentException;
            return isOfStatement ? e.getCause().getMessage() : "Flink cannot plan SQL: " + Storage.describe(e.getCause());
        } catch (ReflectiveOperationException | LinkageError e) {
            return "Flink cannot plan SQL: " + Storage.describe(e);
        } finally {
            Thread.currentThread().setContextClassLoader(original);
        }
    }

    private static List<URL> classpath(JsonNode program) throws IOException {
        List<URL> classpath = new ArrayList<>();
        for (Path jar : jarsInUserLib()) {
            classpath.add(jar.toUri().toURL());
        }
        for (JsonNode url : program.path("classpath")) {
            classpath.add(new URL(url.asText()));
        }
        return classpath;
    }

    private static List<Path> jarsInUserLib() throws IOException {
        Optional<File> userLib = ClusterEntrypointUtils.tryFindUserLibDirectory();
        if (!userLib.isPresent()) {
            return new ArrayList<>();
        }
        try (Stream<Path> files = Files.walk(userLib.get().toPath(), FileVisitOption.FOLLOW_LINKS)) {
            return files.filter(file -> file.toString().endsWith(".jar")).collect(Collectors.toList());
        }
    }
}
