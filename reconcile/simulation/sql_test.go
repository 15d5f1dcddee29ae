package simulation

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

func queryOf(table string) string { return "INSERT INTO totals SELECT * FROM " + table }

func withSQL(fields string) string {
	return inJob("jarURI: null, entryClass: null, args: null, sql: {" + fields + "}")
}

func withQueryOf(table string) string { return withSQL(fmt.Sprintf("script: %q", queryOf(table))) }

func TestAnEditOfAScriptsConfigMapIsAnUpgrade(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.moreJars = map[string][]string{flink.DefaultConfDir + "/" + toolbox.SQLJarFile: {toolbox.SQLClass}}
		queries := &corev1.ConfigMap{Data: map[string]string{"orders.sql": queryOf("orders")}}
		queries.Name = "queries"
		must(0, w.api.create(queries))
		w.allowStall(orders, "SpecRefused") // Without the webhook, the script may be loaded a moment late.
		w.start(setup, withSQL("configMapKeyRef: {name: queries, key: orders.sql}"))
		assert.Equal(t, toolbox.SQLClass, w.lastRun().Request.EntryClass)

		changeObject(w.api, queries, func(queries *corev1.ConfigMap) { queries.Data["orders.sql"] = queryOf("refunds") })
		w.run(40)
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
		assert.Equal(t, !setup.session, w.preflights == 1)

		changeObject(w.api, w.api.get("ConfigMap", queries.Name).(*corev1.ConfigMap), func(queries *corev1.ConfigMap) {
			queries.Data["orders.sql"] = "USE refunds"
		})
		w.await(orders, "SpecRefused")
		assert.Contains(t, w.message(orders), "sql-script-invalid")
		changeObject(w.api, w.api.get("ConfigMap", queries.Name).(*corev1.ConfigMap), func(queries *corev1.ConfigMap) {
			queries.Data["orders.sql"] = queryOf("refunds")
		})
		w.await(orders, "JobRunning")

		must(0, w.api.delete("ConfigMap", queries.Name))
		w.run(40)
		assert.True(t, w.sawEvent("ScriptNotLoaded"))
		w.requireOutcome("Running", 2)
		assert.Contains(t, w.status(orders).ReconciliationStatus.LastReconciledSpec, queryOf("refunds"))
	}, savepointApp, savepointSession)
}

func TestAScriptThatCannotBePlannedStopsNoSessionJob(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointSession, withQueryOf("orders"))
		w.allowStall(orders, "PreflightFailed")
		w.edit(orders, withQueryOf(flinktest.MissingTable))
		w.await(orders, "PreflightFailed")
		w.run(60)
		assert.Contains(t, w.message(orders), "the old spec still runs")
		assert.Contains(t, w.message(orders), flinktest.MissingTable)
		assert.True(t, w.flink.Runs()[0].Active())
		assert.EqualValues(t, "UPGRADING", w.status(orders).LifecycleState)

		w.edit(orders, withQueryOf("orders"))
		w.requireOutcome("Running", 1)
	})
}

func TestASQLJobDoesNotInheritThatItMayDropState(t *testing.T) {
	simulate(t, func(w *world) {
		w.defaults = must(flink.ParseDefaults(map[string]string{flink.ConfigFile: flink.KeyIgnoreUnclaimed + ": true"}))
		w.crash()
		w.start(savepointSession, withQueryOf("orders"))
		assert.Equal(t, new(false), w.lastRun().Request.AllowNonRestoredState)
	})
}
