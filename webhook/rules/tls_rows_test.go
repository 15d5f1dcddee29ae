package rules_test

var withStores = config(`security.ssl: {keystore: /a, keystore-password: a, key-password: a, ` +
	`truststore: /a, truststore-password: a}`)

var tlsRows = []row{
	{
		rule: "tls-unreachable", want: refuseFull, on: session,
		given: withStores + `, tlsStores: none`,
		bad:   config(`security.ssl.rest.enabled: true`),
		good:  config(`security.ssl.internal.enabled: true`),
		says:  "Sluice has no trust store",
	},
	{
		rule: "tls-unreachable", want: refuseFull, on: app,
		given: withStores + `, tlsStores: none, spec: {flinkVersion: v1_20}`,
		bad:   config(`security.ssl.enabled: true`),
		good:  config(`security.ssl.enabled: true, security.ssl.rest.enabled: false`),
		says:  "tls.create=true",
	},
	{
		rule: "tls-unreachable", want: refuseFull, on: session,
		given: withStores + `, tlsStores: server`,
		bad:   config(`security.ssl.rest.enabled: true, security.ssl.rest.authentication-enabled: true`),
		good:  config(`security.ssl.rest.enabled: true`),
		says:  "Sluice has no key store",
	},
	{
		rule: "tls-unreachable", want: warnFull, on: session,
		given: withStores,
		bad:   config(`security.ssl.rest.enabled: true, security.ssl.rest.authentication-enabled: true`),
		good:  config(`security.ssl.rest.enabled: true, security.ssl.rest.authentication-enabled: true`) + `, tlsStores: mutual`,
		says:  "--rest-tls=mutual",
	},
	{
		rule: "tls-unreachable", want: warnFull, on: session,
		given: withStores + `, spec: {flinkConfiguration: {security.ssl.rest.enabled: true}}`,
		bad:   `status: {jobManagerDeploymentStatus: READY}`,
		good:  `status: {jobManagerDeploymentStatus: READY, sluice: {runs: 1}}`,
		says:  "--rest-tls=server",
	},
	{
		rule: "config-value-type", want: refuse, on: session,
		bad:  config(`security.ssl.rest.enabled: "yes"`),
		good: config(`security.ssl.rest.enabled: "false"`),
		says: "cannot parse",
	},
	{
		rule: "tls-unused", want: warn, on: session,
		bad:  config(`security.ssl.rest.authentication-enabled: true`),
		good: config(`security.ssl.rest.authentication-enabled: true, security.ssl.rest.enabled: false`),
		says: "not encrypted",
	},
	{
		rule: "tls-unused", want: warn, on: app,
		bad:  config(`security.ssl.rest.keystore: /a`),
		good: `defaults: {security.ssl.rest.keystore: /a}`,
		says: "security.ssl.rest.enabled",
	},
}
