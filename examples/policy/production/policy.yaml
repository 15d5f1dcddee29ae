# Rules for jobs that must survive a lost pod. As it stands it is enforced in every namespace:
# docs/guides/roll-out-a-policy.md shows how to try it first.
# Test a change with `sluice test examples/policy/production`.
apiVersion: sluice.dev/v1alpha1
kind: FlinkPolicy
metadata:
  name: production
spec:
  action: enforce
  # namespaceSelector:
  #   matchLabels: {environment: production}
  severities:
    storage-not-durable: error
    storage-one-node: error
  rules:
    - name: high-availability
      appliesTo: [Application, SessionCluster]
      expression: >-
        !(config[?'high-availability.type'].orValue('').lowerAscii() in ['', 'none', 'standalone'])
      field: spec.flinkConfiguration[high-availability.type]
      message: without high availability, a restart of the JobManager loses track of the latest checkpoint.
      fix: Set high-availability.type to kubernetes, and high-availability.storageDir to durable storage.

    - name: checkpointing
      appliesTo: [Application, SessionJob]
      expression: >-
        config[?'execution.runtime-mode'].orValue('').upperAscii() == 'BATCH' ||
        (config[?'execution.checkpointing.dir'].orValue('') != '' &&
        flinkDuration(config[?'execution.checkpointing.interval'].orValue('0 s')) > duration('0s') &&
        flinkDuration(config['execution.checkpointing.interval']) <= duration('30m'))
      field: spec.flinkConfiguration[execution.checkpointing.interval]
      message: a streaming job must write a checkpoint to a directory at least every 30 minutes.
      fix: Set execution.checkpointing.interval and execution.checkpointing.dir.

    # A digest, or a tag that holds a whole version such as 2.1.0. Tags such as latest and 2.1 move.
    - name: pinned-images
      appliesTo: [Application, SessionCluster]
      expression: >-
        pods.all(role, pod, (pod.spec.containers + pod.spec.?initContainers.orValue([])).all(c,
        c.?image.orValue('').matches(r'@sha256:[0-9a-f]{64}$|:[^/:]*\d+\.\d+\.\d+[^/:]*$')))
      field: spec.image
      message: an image is not pinned.
      messageExpression: >-
        'these images are not pinned: ' + [pods.jobManager, pods.taskManager]
        .map(pod, (pod.spec.containers + pod.spec.?initContainers.orValue([])).map(c, string(c.?image.orValue('')))).flatten()
        .filter(image, !image.matches(r'@sha256:[0-9a-f]{64}$|:[^/:]*\d+\.\d+\.\d+[^/:]*$')).distinct().sort().join(', ')
      fix: Name each by its digest, or by a tag with a whole version such as 2.1.0.

    - name: no-inline-credentials
      expression: credentials.config.size() == 0
      field: spec.flinkConfiguration
      message: the configuration holds a credential.
      messageExpression: "'these keys hold credentials: ' + credentials.config.join(', ')"
      fix: Use the pod's identity, or pass the value from a Secret as an environment variable or a file.

    - name: no-credentials-in-env
      appliesTo: [Application, SessionCluster]
      expression: credentials.pods.size() == 0
      field: spec.podTemplate
      message: a pod template holds a credential.
      messageExpression: "'a credential is written in clear in: ' + credentials.pods.join(', ')"
      fix: Take it from a Secret with valueFrom.secretKeyRef, and refer to it as $(NAME).

    - name: no-credentials-in-job
      appliesTo: [Application, SessionJob]
      expression: credentials.job.size() == 0
      field: spec.job
      message: an address or an argument of the job holds a credential.
      messageExpression: "'a credential is written in clear in: ' + credentials.job.join(', ')"
      fix: Let the job read it from a Secret. Credentials for a jar belong in the allow-list.

    - name: parallelism-limit
      appliesTo: [Application, SessionJob]
      expression: job.parallelism <= 128
      field: spec.job.parallelism
      message: the parallelism is above 128.
      messageExpression: "'the parallelism is %d, and the limit is 128'.format([job.parallelism])"
      fix: Lower it, or ask for an exception.

    - name: autoscaler-limit
      appliesTo: [Application, SessionJob]
      expression: >-
        config[?'job.autoscaler.enabled'].orValue('').lowerAscii() != 'true' ||
        ('job.autoscaler.vertex.max-parallelism' in config && int(config['job.autoscaler.vertex.max-parallelism']) <= 128)
      field: spec.flinkConfiguration[job.autoscaler.vertex.max-parallelism]
      message: the autoscaler may raise the parallelism above 128.
      fix: Set job.autoscaler.vertex.max-parallelism to 128 or less.
