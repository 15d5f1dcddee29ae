package dev.sluice.toolbox;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.runtime.highavailability.zookeeper.CuratorFrameworkWithUnhandledErrorListener;
import org.apache.flink.runtime.util.ZooKeeperUtils;
import org.apache.flink.shaded.curator5.org.apache.curator.framework.CuratorFramework;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.shaded.zookeeper3.org.apache.zookeeper.KeeperException;
import org.apache.flink.shaded.zookeeper3.org.apache.zookeeper.data.Stat;

/** Reaches ZooKeeper with the client that Flink itself uses, to check a quorum or to delete what clusters have left. */
final class ZNodes {
    private final CuratorFramework client;
    private final ObjectNode answer = Toolbox.JSON.createObjectNode().put("done", true);

    private ZNodes(CuratorFramework client) {
        this.client = client;
    }

    static ObjectNode delete(JsonNode request, Configuration configuration) throws Exception {
        String quorum = request.path("quorum").asText();
        try (CuratorFrameworkWithUnhandledErrorListener curator = connect(quorum, configuration)) {
            if (curator == null) {
                return Toolbox.failure(noAnswer(quorum));
            }
            // The client's namespace is the configured path, which it would create.
            return new ZNodes(curator.asCuratorFramework().usingNamespace(null)).deleteAll(request.path("znodes"));
        }
    }

    /** Returns why Flink cannot connect to the quorum, or null. */
    static String fault(String quorum, Configuration configuration) throws InterruptedException {
        try (CuratorFrameworkWithUnhandledErrorListener curator = connect(quorum, configuration)) {
            return curator == null ? noAnswer(quorum) + "." : null;
        } catch (RuntimeException e) {
            return "ZooKeeper at " + quorum + " cannot be used: " + Storage.describe(e);
        }
    }

    private static String noAnswer(String quorum) {
        return "ZooKeeper at " + quorum + " does not answer";
    }

    /** Returns null if ZooKeeper does not answer. That client stays open, since closing it would wait for the server. */
    private static CuratorFrameworkWithUnhandledErrorListener connect(String quorum, Configuration flinkConfiguration)
            throws InterruptedException {
        Configuration configuration = new Configuration(flinkConfiguration);
        configuration.set(HighAvailabilityOptions.HA_ZOOKEEPER_QUORUM, quorum);
        CuratorFrameworkWithUnhandledErrorListener curator =
                ZooKeeperUtils.startCuratorFramework(configuration, Throwable::printStackTrace);
        CuratorFramework client = curator.asCuratorFramework();
        int timeout = client.getZookeeperClient().getConnectionTimeoutMs();
        return client.blockUntilConnected(timeout, TimeUnit.MILLISECONDS) ? curator : null;
    }

    /** One path that cannot be deleted keeps no other. */
    private ObjectNode deleteAll(JsonNode znodes) throws Exception {
        String failure = null;
        for (JsonNode znode : znodes) {
            try {
                delete(znode);
            } catch (IOException | KeeperException e) {
                failure = e.getMessage();
            }
        }
        return failure == null ? answer : Toolbox.failure(failure);
    }

    private void delete(JsonNode znode) throws Exception {
        String path = znode.path("path").asText();
        if (holdsOtherJob(path, znode.path("jobId").asText())) {
            answer.withArray("kept").add(path);
            return;
        }
        client.delete().quietly().deletingChildrenIfNeeded().forPath(path);
    }

    /** Throws if a JobManager is connected. It has ephemeral nodes, which outlive a killed one until its session expires. */
    private boolean holdsOtherJob(String path, String jobId) throws Exception {
        Stat stat = client.checkExists().forPath(path);
        if (stat == null) {
            return false;
        }
        if (stat.getEphemeralOwner() != 0) {
            throw new IOException("a JobManager still holds " + path);
        }
        for (String child : client.getChildren().forPath(path)) {
            boolean isOtherJob = !jobId.isEmpty() && Job.isId(child) && !child.equals(jobId);
            if (isOtherJob || holdsOtherJob(path + "/" + child, jobId)) {
                return true;
            }
        }
        return false;
    }
}
