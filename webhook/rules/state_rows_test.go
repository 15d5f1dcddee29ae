package rules_test

const (
	checkpointsOnS3   = `execution.checkpointing.dir: "s3://state/checkpoints"`
	savepointsOnS3    = `execution.checkpointing.savepoint-dir: "s3://state/savepoints"`
	checkpointsOnDisk = `execution.checkpointing.dir: "file:///state/checkpoints"`
	haOnDisk          = `high-availability.type: kubernetes, high-availability.storageDir: "file:///state/ha"`
	lastState         = `job: {upgradeMode: last-state}`
	savepointMode     = `job: {upgradeMode: savepoint}`
	claim             = `persistentVolumeClaim: {claimName: state}`
	s3Plugin          = `env: [{name: ENABLE_BUILT_IN_PLUGINS, value: flink-s3-fs-presto-2.1.0.jar}]`
)

// mounted is the part of a pod that has a volume at /state.
func mounted(source, mount string) string {
	return mainContainer(`volumeMounts: [{name: state, mountPath: /state, `+mount+`}]`) + `, volumes: [{name: state, ` +
		source + `}]`
}

func stateOn(source string) string { return `pod: {` + mounted(source, "") + `}` }
func cluster(text string) string   { return `cluster: {` + text + `}` }

func checkpointsAt(address string) string {
	return config(`execution.checkpointing.dir: "` + address + `"`)
}

var (
	statefulOnDisk = lastState + `, ` + config(checkpointsOnDisk)
	haCluster      = cluster(config(haOnS3, checkpointsOnS3, savepointsOnS3))
)

var stateRows = []row{
	{
		rule: "ha-type-invalid", want: refuse, on: app,
		given: config(haOnS3),
		bad:   config(`high-availability.type: kubernets`),
		good:  config(`high-availability.type: KUBERNETES`),
		says:  `Did you mean "kubernetes"?`,
	},
	{
		rule: "ha-type-invalid", want: refuse, on: app,
		given: config(haOnS3),
		bad:   config(`high-availability.type: true`),
		good:  config(`high-availability.type: com.example.HaFactory`),
		says:  "factory class",
	},
	{
		rule: "ha-incomplete", want: refuse, on: app,
		bad:  config(`high-availability.type: kubernetes`),
		good: config(`high-availability.type: NONE`),
		says: "storageDir",
	},
	{
		rule: "ha-incomplete", want: refuse, on: session,
		given: config(`high-availability: kubernetes`),
		good:  `spec: {flinkVersion: v1_20}, defaults: {high-availability.storageDir: "s3://state/ha"}`,
		says:  "storageDir",
	},
	{
		rule: "ha-incomplete", want: refuse, on: session,
		bad:  `defaults: {` + operator + `default-configuration.namespace.etl.high-availability.type: kubernetes}`,
		good: `defaults: {` + operator + `default-configuration.namespace.other.high-availability.type: kubernetes}`,
		says: "storageDir",
	},
	{
		rule: "ha-incomplete", want: refuse, on: app,
		given: config(`high-availability: {type: ZooKeeper, storageDir: "s3://state/ha"}`),
		good:  config(`high-availability.zookeeper.quorum: "zk:2181"`),
		says:  "quorum",
	},
	{
		rule: "ha-quorum-invalid", want: refuse, on: app,
		given: config(`high-availability: {type: zookeeper, storageDir: "s3://state/ha"}`),
		bad:   config(`high-availability.zookeeper.quorum: "http://zk:2181"`),
		good:  config(`high-availability.zookeeper.quorum: "zk:2181/flink"`),
		says:  "no URL",
	},
	{
		rule: "ha-quorum-invalid", want: refuse, on: app,
		given: config(`high-availability: {type: zookeeper, storageDir: "s3://state/ha"}`),
		bad:   config(`high-availability.zookeeper.quorum: "a:2181;b:2181"`),
		good:  config(`high-availability.zookeeper.quorum: "a, [fd00::1]:2181, 10.0.0.1:2181,"`),
		says:  "commas",
	},
	{
		rule: "ha-quorum-invalid", want: refuse, on: app,
		given: config(`high-availability: {type: zookeeper, storageDir: "s3://state/ha"}`),
		bad:   config(`high-availability.zookeeper.quorum: "zk:72181"`),
		good:  config(`high-availability.zookeeper.quorum: "zk:65535"`),
		says:  "ports",
	},
	{
		rule: "ha-quorum-invalid", want: warn, on: session,
		given: config(`high-availability: {type: zookeeper, storageDir: "s3://state/ha"}`),
		bad:   config(`high-availability.zookeeper.quorum: "zk:2181,localhost:2181"`),
		good:  config(`high-availability.zookeeper.quorum: "localhost.zk:2181"`),
		says:  "in itself",
	},
	{
		rule: "ha-unused", want: warn, on: session,
		given: config(`high-availability.zookeeper.quorum: "zk:2181", high-availability.storageDir: "s3://state/ha"`),
		good:  config(`high-availability.type: NONE`),
		says:  "high-availability.type: zookeeper",
	},
	{
		rule: "ha-unused", want: warn, on: app,
		bad:  config(`high-availability.storageDir: "s3://state/ha"`),
		good: `defaults: {high-availability.storageDir: "s3://state/ha"}`,
		says: "high-availability.type: kubernetes",
	},
	{
		rule: "version-unsupported", want: warn, on: session,
		given: config(haOnS3),
		bad:   `spec: {flinkVersion: v2_3}`,
		good:  `spec: {flinkVersion: v2_2}`,
		says:  "failed to restore",
	},
	{
		rule: "ha-type-invalid", want: refuseGateOnly, on: session,
		given: config(haOnS3),
		bad:   `spec: {flinkVersion: v1_15}`,
		good:  `spec: {flinkVersion: v1_16}`,
		says:  "KubernetesHaServicesFactory",
	},
	{
		rule: "ha-required", want: refuse, on: session,
		given: jobManager(`replicas: 2`),
		good:  config(haOnS3),
		says:  "spec.jobManager.replicas",
	},
	{
		rule: "ha-required", want: refuse, on: session,
		given: config(`kubernetes.jobmanager.replicas: 2`),
		good:  `defaults: {` + haOnS3 + `}`,
		says:  "more than one JobManager",
	},
	{
		rule: "ha-required", want: refuse, on: app,
		given: config(operator + `deployment.rollback.enabled: true`),
		good:  config(haOnS3),
		says:  "rollback",
	},
	{
		rule: "ha-required", want: refuse, on: job,
		given: lastState + `, ` + config(checkpointsOnS3),
		good:  haCluster,
		says:  `FlinkDeployment "shared"`,
	},
	{
		rule: "ha-required", want: refuse, on: job,
		given: lastState + `, ` + config(checkpointsOnS3, haOnS3),
		good:  `targetUnknown: true`,
		says:  "last-state",
	},
	{
		rule: "ha-advised", want: warn, on: app,
		given: lastState + `, ` + config(checkpointsOnS3),
		good:  config(haOnS3),
		says:  "high-availability.type",
	},
	{
		rule: "ha-advised", want: warn, on: job,
		given: savepointMode + `, ` + config(checkpointsOnS3, savepointsOnS3),
		good:  haCluster,
		says:  "forgets the job",
	},
	{
		rule: "health-check-needs-recovery", want: refuse, on: app,
		given: config(operator + `cluster.health-check.enabled: true`),
		bad:   config(operator + `jm-deployment-recovery.enabled: false`),
		says:  "recovery is off",
	},

	{
		rule: "checkpoint-dir-missing", want: refuse, on: app,
		given: lastState,
		good:  config(`state.checkpoints.dir: "s3://state/c"`),
		says:  "execution.checkpointing.dir",
	},
	{
		rule: "checkpoint-dir-missing", want: refuse, on: app,
		given: savepointMode + `, spec: {flinkVersion: v1_19}, ` + config(savepointsOnS3),
		bad:   config(`state.checkpoints.dir: " "`),
		good:  `defaults: {` + checkpointsOnS3 + `}`,
		says:  "state.checkpoints.dir",
	},
	{
		rule: "checkpoint-dir-missing", want: refuse, on: job,
		given: lastState,
		bad:   cluster(config(haOnS3)),
		good:  haCluster,
		says:  "last-state",
	},
	{
		rule: "savepoint-dir-missing", want: refuse, on: app,
		given: savepointMode + `, ` + config(checkpointsOnS3),
		good:  config(`state: {savepoints: {dir: "s3://state/s"}}`),
		says:  "upgradeMode savepoint",
	},
	{
		rule: "savepoint-dir-missing", want: refuse, on: job,
		given: `job: {savepointTriggerNonce: 0}`,
		good:  haCluster,
		says:  "savepointTriggerNonce",
	},
	{
		rule: "savepoint-dir-missing", want: refuse, on: app,
		given: config(operator + `periodic.savepoint.interval: 1h`),
		good:  config(savepointsOnS3),
		says:  "periodic",
	},
	{
		rule: "savepoint-dir-missing", want: refuse, on: app,
		given: config(operator + `job.upgrade.last-state.max.allowed.checkpoint.age: 1h`),
		good:  config(savepointsOnS3),
		says:  "age",
	},
	{
		rule: "savepoint-dir-missing", want: refuse, on: snapshot,
		given: `spec: {savepoint: {path: null}}`,
		good:  `app: {` + config(savepointsOnS3) + `}`,
		says:  "spec.savepoint.path",
	},

	{
		rule: "storage-address-invalid", want: refuse, on: app,
		given: lastState + `, ` + stateOn(claim),
		bad:   checkpointsAt("file://state/c"),
		good:  checkpointsAt("file:/state/c"),
		says:  "three slashes",
	},
	{
		rule: "storage-address-invalid", want: refuse, on: app,
		given: lastState + `, ` + stateOn(claim),
		bad:   checkpointsAt("/state/c"),
		good:  config(checkpointsOnDisk, `high-availability.type: kubernetes, high-availability.storageDir: /state/ha`),
		says:  "no scheme",
	},
	{
		rule: "storage-address-invalid", want: refuse, on: app,
		given: lastState,
		bad:   checkpointsAt("local:///state"),
		good:  checkpointsAt("hdfs:///state"),
		says:  "cannot write",
	},
	{
		rule: "storage-address-invalid", want: refuse, on: app,
		given: lastState,
		bad:   checkpointsAt("s3:/state/c"),
		good:  checkpointsAt("s3://state/c"),
		says:  "no bucket",
	},
	{
		rule: "storage-address-invalid", want: refuse, on: app,
		given: lastState,
		bad:   checkpointsAt("s3://state/"),
		good:  config(checkpointsOnS3, `high-availability.type: kubernetes, high-availability.storageDir: "s3://state"`),
		says:  "root directory",
	},
	{
		rule: "storage-not-durable", want: refuse, on: session,
		given: config(haOnDisk),
		good:  stateOn(claim),
		says:  "container's own disk",
	},
	{
		rule: "storage-not-durable", want: refuse, on: session,
		given: config(haOnDisk),
		bad:   stateOn(`emptyDir: {}`),
		good:  jobManager(podOf(mounted(claim, ""))),
		says:  "emptyDir",
	},
	{
		rule: "storage-not-durable", want: refuse, on: session,
		given: config(haOnDisk),
		bad:   stateOn(``),
		good:  stateOn(`nfs: {server: nas, path: /}`),
		says:  "emptyDir",
	},
	{
		rule: "storage-not-durable", want: refuse, on: session,
		given: config(haOnDisk),
		bad:   stateOn(`ephemeral: {volumeClaimTemplate: {spec: {}}}`),
		good:  stateOn(`csi: {driver: bucket.example.com}`),
		says:  "ephemeral",
	},
	{
		rule: "storage-not-durable", want: refuse, on: session,
		given: `defaults: {` + haOnDisk + `}`,
		good:  stateOn(claim),
		says:  "storageDir",
	},
	{
		rule: "storage-not-durable", want: refuse, on: session,
		given: config(`high-availability.type: kubernetes, high-availability.storageDir: /ha`),
		good:  config(`fs.default-scheme: "hdfs://name:8020"`),
		says:  "/ha",
	},
	{
		rule: "storage-not-durable", want: refuse, on: session,
		given: config(haOnS3),
		bad:   config(`state.checkpoints.dir: "FILE:///tmp/c"`),
		good:  config(checkpointsOnS3),
		says:  "state.checkpoints.dir",
	},
	{
		rule: "storage-not-durable", want: refuse, on: app,
		given: statefulOnDisk,
		bad:   jobManager(podOf(mounted(claim, ""))),
		good:  stateOn(claim),
		says:  "in the TaskManager",
	},
	{
		rule: "storage-not-durable", want: refuse, on: app,
		given: statefulOnDisk + `, ` + stateOn(claim),
		bad:   taskManager(podOf(mainContainer(`volumeMounts: [{mountPath: /other}]`))),
		says:  "in the TaskManager",
	},
	{
		rule: "storage-not-durable", want: refuse, on: app,
		given: lastState + `, ` + stateOn(claim),
		bad:   checkpointsAt("file:///state/../tmp"),
		good:  checkpointsAt("file:///tmp/../state/c"),
		says:  "own disk",
	},
	{
		rule: "storage-not-durable", want: refuse, on: app,
		given: lastState + `, ` + stateOn(claim),
		bad:   checkpointsAt("file:///state2/c"),
		good:  checkpointsAt("file:///state"),
		says:  "own disk",
	},
	{
		rule: "storage-not-durable", want: refuse, on: app,
		given: statefulOnDisk,
		bad:   `pod: {` + mainContainer(`volumeMounts: [{name: flink-config-volume, mountPath: /state}]`) + `}`,
		good:  stateOn(claim),
		says:  "Flink's own volume",
	},
	{
		rule: "storage-not-durable", want: refuse, on: app,
		given: statefulOnDisk + `, ` + stateOn(claim),
		bad: `pod: {` +
			mainContainer(`env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}], `+
				`volumeMounts: [{name: state, mountPath: /state, subPathExpr: $(POD)}]`) + `}`,
		says: "subPathExpr",
	},
	{
		rule: "storage-not-durable", want: refuse, on: job,
		given: savepointMode + `, ` + haCluster,
		bad:   config(`state.savepoints.dir: "file:///tmp/s"`),
		says:  `spec.podTemplate of FlinkDeployment "shared"`,
	},
	{
		rule: "storage-not-durable", want: refuse, on: job,
		given: cluster(config(checkpointsOnS3, `state.savepoints.dir: "file:///tmp/s"`)),
		bad:   savepointMode,
		says:  "spec.job.upgradeMode",
	},
	{
		rule: "storage-not-durable", want: warn, on: app,
		given: config(checkpointsOnDisk),
		good:  stateOn(claim),
		says:  "checkpoint directory",
	},
	{
		rule: "storage-read-only", want: refuse, on: app,
		given: statefulOnDisk,
		bad:   `pod: {` + mounted(claim, `readOnly: true`) + `}`,
		good:  stateOn(claim),
		says:  "read-only",
	},
	{
		rule: "storage-read-only", want: refuse, on: app,
		given: statefulOnDisk,
		bad:   stateOn(`persistentVolumeClaim: {claimName: state, readOnly: true}`),
		good:  stateOn(claim),
		says:  "read-only",
	},
	{
		rule: "storage-read-only", want: refuse, on: job,
		given: lastState + `, ` + cluster(config(haOnS3, checkpointsOnDisk)+`, `+stateOn(claim)),
		bad:   `modes: [ReadOnlyMany]`,
		good:  `modes: [ReadOnlyMany, ReadWriteMany]`,
		says:  "read-only",
	},
	{
		rule: "storage-not-shared", want: refuse, on: app,
		given: statefulOnDisk + `, ` + stateOn(claim),
		bad:   taskManager(podOf(mounted(`persistentVolumeClaim: {claimName: other}`, ""))),
		good:  taskManager(podOf(mounted(claim, ""))),
		says:  "different storage",
	},
	{
		rule: "storage-not-shared", want: refuse, on: app,
		given: statefulOnDisk + `, ` + stateOn(claim),
		bad:   jobManager(podOf(mounted(claim, `subPath: a`))),
		good:  `pod: {` + mounted(claim, `subPath: a`) + `}`,
		says:  "subPath",
	},
	{
		rule: "storage-not-shared", want: refuse, on: app,
		given: statefulOnDisk + `, ` + stateOn(claim),
		bad:   `modes: [ReadWriteOncePod]`,
		good:  `modes: [ReadWriteMany]`,
		says:  "ReadWriteOncePod",
	},
	{
		rule: "storage-one-node", want: warn, on: session,
		given: config(haOnDisk),
		bad:   stateOn(`hostPath: {path: /mnt}`),
		good:  stateOn(claim),
		says:  "hostPath",
	},
	{
		rule: "storage-one-node", want: warn, on: app,
		given: statefulOnDisk + `, ` + stateOn(claim),
		bad:   `modes: [ReadWriteOnce]`,
		good:  `modes: [ReadWriteOnce, ReadWriteMany]`,
		says:  "ReadWriteOnce",
	},
	{
		rule: "bucket-missing", want: warn, on: session,
		given: config(haOnS3),
		bad:   `absent: [state]`,
		says:  "s3://state/ha",
	},

	{
		rule: "plugin-missing", want: refuse, on: session,
		given: config(haOnS3),
		bad:   stock,
		says:  "ENABLE_BUILT_IN_PLUGINS to flink-s3-fs-hadoop-2.1.0.jar",
	},
	{
		rule: "plugin-missing", want: refuse, on: app,
		given: stock + `, ` + config(checkpointsOnS3),
		bad:   jobManager(podOf(mainContainer(s3Plugin))),
		good:  `pod: {` + mainContainer(s3Plugin) + `}`,
		says:  "spec.taskManager.podTemplate",
	},
	{
		rule: "plugin-missing", want: refuse, on: app,
		given: stock + `, pod: {` + mainContainer(s3Plugin) + `}`,
		bad:   checkpointsAt("s3a://state/c"),
		good:  checkpointsAt("s3p://state/c"),
		says:  "s3a://",
	},
	{
		rule: "plugin-missing", want: refuse, on: app,
		given: stock + `, job: {jarURI: "gs://jars/a.jar"}`,
		good:  config(`containerized.master.env.ENABLE_BUILT_IN_PLUGINS: flink-gs-fs-hadoop-2.1.0.jar`),
		says:  "spec.job.jarURI",
	},
	{
		rule: "plugin-missing", want: refuse, on: app,
		given: stock + `, job: {initialSavepointPath: "s3://state/s"}`,
		good:  `pod: {` + mainContainer(`envFrom: [{secretRef: {name: env}}]`) + `}`,
		says:  "initialSavepointPath",
	},
	{
		rule: "plugin-missing", want: refuse, on: app,
		given: stock + `, ` + config(checkpointsOnS3),
		good: `pod: {volumes: [{name: p, ` + claim + `}], ` +
			mainContainer(`volumeMounts: [{name: p, mountPath: /opt/flink/plugins/s3}]`) + `}`,
		says: "s3://",
	},
	{
		rule: "plugin-missing", want: refuse, on: job,
		given: config(checkpointsOnS3),
		bad:   cluster(stock),
		says:  `FlinkDeployment "shared"`,
	},
	{
		rule: "plugin-missing", want: refuse, on: app,
		given: `job: {jarURI: "htps://jars.example.com/a.jar"}`,
		bad:   stock,
		says:  `"htps"`,
	},
	{
		rule: "plugin-missing", want: refuse, on: app,
		given: stock + `, ` + checkpointsAt("hdfs:///c"),
		good:  `pod: {` + mainContainer(`env: [{name: HADOOP_CLASSPATH, value: /hadoop}]`) + `}`,
		says:  `"hdfs"`,
	},
	{
		rule: "plugin-missing", want: warn, on: app,
		given: config(savepointsOnS3),
		bad:   stock,
		says:  "savepoint-dir",
	},
	{
		rule: "plugin-version", want: refuse, on: app,
		given: `pod: {` + mainContainer(s3Plugin) + `}`,
		bad:   `spec: {image: "flink:2.1.1"}`,
		good:  `spec: {image: "flink:2.1"}`,
		says:  "flink-s3-fs-presto-2.1.1.jar",
	},
}
