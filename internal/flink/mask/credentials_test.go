package mask_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/flink/mask"
)

func TestCredentialsByName(t *testing.T) {
	for _, name := range []string{
		"s3.secret-key", "s3.access.key", "fs.oss.accessKeySecret", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "DB_PASS",
		"MYSQL_PWD", "--apiKey", "metrics.reporter.dghttp.apikey", "Authorization", "X-API-Key", "PRIVATE-TOKEN", "Cookie",
		"key.passphrase", "basic.auth.user.info", "pulsar.client.authParams", "security.ssl.internal.key-password",
		"NEW_RELIC_LICENSE_KEY", "fs.azure.account.key.acme.dfs.core.windows.net",
		"fs.azure.sas.jars.acme.blob.core.windows.net", "fs.azure.account.oauth2.client.secret.acme.dfs.core.windows.net",
		"DB_PASSWORD_PROD", "PASSWORD_DB", "DB_PASSWORD2", "SECRET_KEY_BASE", "db.password.prod", "API_KEY_EU",
		"token.file.password", "fs.s3a.server-side-encryption.key",
	} {
		assert.Equal(t, []string{"hunter2"}, mask.Credentials(name, "hunter2"), name)
	}
	for _, name := range []string{
		"--password-file", "PASSWORD_FILE", "kubernetes.secrets", "kubernetes.env.secretKeyRef", "SECRET_NAME", "token.url",
		"kubernetes.container.image.pull-secrets", "security.delegation.tokens.enabled", "fs.s3a.aws.credentials.provider",
		"security.kerberos.login.keytab", "partition.key", "bypass", "IMAGE_PULL_SECRET", "basic.auth.credentials.source",
		"fs.azure.account.keyprovider.acme.dfs.core.windows.net", "fs.azure.sas.token.provider.type",
		"DB_PASSWORD_PROD_FILE", "AWS_ACCESS_KEY_ID", "token.refresh.interval", "PASSWORD_MIN_LENGTH", "tokenizer.language",
		"vault.hashicorp.com/agent-inject-secret-db", "fs.s3a.server-side-encryption-algorithm", "existingSecretKey",
	} {
		assert.Empty(t, mask.Credentials(name, "hunter2"), name)
	}
}

func TestAReferenceIsNoCredential(t *testing.T) {
	for _, value := range []string{
		"", "true", "$(DB_PASSWORD)", "${DB_PASSWORD}", "$DB_PASSWORD", "${file:/etc/kafka:password}",
		"{{ .Values.password }}", "Bearer $(TOKEN)", "/var/run/secrets/gcp/key.json",
		"arn:aws:secretsmanager:eu-west-1:1:secret:db", "vault:secret/data/db#password",
	} {
		assert.Empty(t, mask.Credentials("password", value), value)
	}
	assert.NotEmpty(t, mask.Credentials("password", "/K7MDENG/bPxRfiCY+EXAMPLEKEY"), "a key may start with a slash")
}

func TestCredentialsInsideAValue(t *testing.T) {
	for _, value := range []string{
		"-Xss1m -Djavax.net.ssl.trustStorePassword=hunter2 -Da=b",
		`PlainLoginModule required username="ann" password="hunter2";`,
		`PlainLoginModule required username=\"ann\" password=\"hunter2\";`,
		"--sasl.jaas.config=PlainLoginModule required username='ann' password='hunter2';", "-Dopts=password=hunter2",
		"jdbc:postgresql://db:5432/shop?user=ann&password=hunter2", "jdbc:sqlserver://db;user=ann;password=hunter2;",
		"jdbc:oracle:thin:ann/hunter2@db:1521/shop",
		"Endpoint=sb://bus.example/;SharedAccessKeyName=root;SharedAccessKey=hunter2",
		"DefaultEndpointsProtocol=https;AccountName=acme;AccountKey=hunter2", "mongodb://ann:hunter2@db/shop",
		"redis://:hunter2@cache:6379", "s3://KEY:hunter2/x@bucket/a", "s3p://KEY:/hunter2@bucket/a",
		"https://hunter2@git.example/a.jar", "https://a.example/a.jar?sv=1&sig=hunter2",
		"https://a.example/a.jar?X-Amz-Signature=hunter2", "https://a.example/a.jar?private_token=hunter2",
		"Accept:*/*,Authorization:Bearer hunter2", `{"X-Api-Key": "hunter2"}`,
		"parallelism.default: 2\ns3.secret-key: hunter2\n", "export DB_PASSWORD=hunter2; run",
		"run --verbose --password hunter2", "curl -sS -u ann:hunter2 https://a.example",
		`curl -H "Authorization: Basic hunter2" https://a.example`, "WITH ('connector' = 'jdbc', 'password' = 'hunter2')",
		"-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----",
	} {
		assert.Contains(t, fmt.Sprint(mask.Credentials("", value)), "hunter2", value)
	}
	for _, value := range []string{
		"abfss://state@acme.dfs.core.windows.net/a", "hdfs://flink@name:8020/a", "http://nexus:8081/a@1.jar",
		"https://a.example/a.jar?v=2", "registry.example:5000/token:1.2@sha256:0123",
		"docker://registry.example:5000/flink@sha256:0123", "http://vault-token:8200/v1",
		`PlainLoginModule required username="$(USER)" password="$(PASSWORD)";`, "IAMLoginModule required;",
		`Krb5LoginModule required useKeyTab=true storeKey=true keyTab="/etc/flink.keytab";`,
		"-Djava.security.auth.login.config=/etc/kafka/jaas.conf", "postgres://ann:${PASSWORD}@db/shop",
		"https://$(TOKEN)@git.example/a", `curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASSWORD" https://a.example`,
		"export TOKEN=$(cat /etc/token)", "run --use-token --verbose", "Accept:application/octet-stream",
		"password: {{ .Values.password }}", "'ssl.keystore.key' = '{{secret:flink/ann/user.key}}'",
		"user=ann&password=${secret:db/password}", "mkdir -p /etc/secret && cp -r a b", "git@git.example:acme/jobs.git",
	} {
		assert.Empty(t, mask.Credentials("", value), value)
	}
}
