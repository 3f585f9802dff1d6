package node_test

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/internal/etcdsnapshot"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

const (
	previousSQLite = ownDir + "/previous/etcd/datastore/state.db"
	migratedConfig = sqliteConfig + "cluster-init: true\n"
)

func migrationPlan() nodeplan.Plan { return etcdPlan(nodeplan.Datastore{Migrate: &nodeplan.Migrate{}}) }

func (h sqliteHost) restorePlan(data string) nodeplan.Plan {
	h.fill(h.root+"/run/backup.db", data)
	h.write(snapshotsDir+"/nightly.sqlite.zip", h.zipped(h.read("/run/backup.db")))
	plan := h.etcdHost.restorePlan()
	plan.Datastore.Restore.Snapshot, plan.Datastore.Restore.SQLite = "nightly.sqlite.zip", true
	return plan
}

func (h sqliteHost) expectMigrated(result nodeplan.Result) {
	h.t.Helper()
	h.Expect(result).To(Equal(nodeplan.Result{State: nodeplan.Succeeded, Restarted: true, Revision: h.state(h.root+previousSQLite).Revision + etcdsnapshot.RevisionGap}))
	h.expectRunsOn("restored", migratedConfig, "etcd")
	h.expectEveryWriteIn(previousSQLite)
	for _, key := range h.acknowledged() {
		h.Expect(strings.Contains(h.read(restoredPath), key)).To(BeTrue(), key)
	}
}

func (h sqliteHost) expectUndone(result nodeplan.Result, writesLost bool) {
	h.t.Helper()
	h.Expect(result).To(And(HaveField("State", nodeplan.Undone), HaveField("DatastoreRestored", writesLost), HaveField("Revision", BeZero())))
	h.Expect(result.Message).NotTo(ContainSubstring("join-secret"))
	h.expectRunsOn("old", sqliteConfig, "etcd", "state.db")
	h.Expect(h.names(etcdDir)).To(ConsistOf("name"))
	h.Expect(os.Stat(h.root + encryption)).To(HaveField("ModTime()", BeTemporally("==", longAgo)))
	h.expectEveryWriteIn(sqliteData)
}

func TestSQLiteWorkKilledAfterEveryStep(t *testing.T) {
	for _, c := range []struct {
		name   string
		plan   func(sqliteHost) nodeplan.Plan
		expect func(sqliteHost, nodeplan.Result)
	}{
		{"migration", func(sqliteHost) nodeplan.Plan { return migrationPlan() }, sqliteHost.expectMigrated},
		{"failed migration", func(h sqliteHost) nodeplan.Plan { h.write("/run/fail-reset", ""); return migrationPlan() },
			func(h sqliteHost, result nodeplan.Result) { h.expectUndone(result, false) }},
		{"undone migration", func(h sqliteHost) nodeplan.Plan { h.write("/run/restored-as", "max-podz"); return migrationPlan() },
			func(h sqliteHost, result nodeplan.Result) {
				h.expectUndone(result, true)
				h.Expect(h.state(h.root + sqliteData).Compacted).To(BeNumerically("~", 2*etcdsnapshot.RevisionGap, 100))
			}},
		{"restore", func(h sqliteHost) nodeplan.Plan { return h.restorePlan("backup") },
			func(h sqliteHost, result nodeplan.Result) {
				h.Expect(result).To(Equal(nodeplan.Result{State: nodeplan.Succeeded, Restarted: true, Revision: restoredRevision, Saved: result.Saved}))
				h.expectRunsOn("backup", sqliteConfig, "state.db")
				h.Expect(h.state(h.root + sqliteData).Compacted).To(BeEquivalentTo(restoredRevision))
				h.expectEveryWriteIn(previousSQLite)
				h.Expect(result.Saved).To(MatchRegexp(`^pre-restore-one-\d+\.sqlite\.zip$`))
				h.Expect(h.stateOfArchive(h.read(snapshotsDir + "/" + result.Saved)).Keys).To(HaveKeyWithValue(dataKey, "old"))
			}},
		{"undone restore", func(h sqliteHost) nodeplan.Plan { return h.restorePlan("max-podz") },
			func(h sqliteHost, result nodeplan.Result) { h.expectUndone(result, true) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			var steps []string
			undisturbed := newSQLiteHost(t)
			undisturbed.begin(c.plan(undisturbed))
			undisturbed.Log.SetOutput(stepWriter(func(line string) { steps = append(steps, line) }))
			c.expect(undisturbed, undisturbed.finish("etcd"))
			undisturbed.Expect(len(steps)).To(BeNumerically(">", 8))
			undisturbed.Expect(steps).NotTo(ContainElement(ContainSubstring("join-secret")))

			for i, step := range steps {
				for _, powerCut := range []bool{false, true} {
					t.Run(fmt.Sprintf("step %d/power cut %t", i+1, powerCut), func(t *testing.T) {
						t.Parallel()
						t.Log(step)
						h := newSQLiteHost(t)
						h.begin(c.plan(h))
						h.runKilled(i + 1)
						if powerCut {
							h.boot()
						}
						c.expect(h, h.finish("etcd"))
					})
				}
			}
		})
	}
}

func TestSQLiteMigrationWithPowerCutsInK3sRestore(t *testing.T) {
	for _, cuts := range []int{2, 3} {
		h := newSQLiteHost(t)
		h.begin(migrationPlan())
		h.write("/run/cut-reset", "")
		for range cuts {
			h.runKilled(0)
			h.boot()
			h.Expect(h.stand.process().Running).To(BeFalse())
		}
		h.remove("/run/cut-reset")
		if result := h.finish("etcd"); cuts == 2 {
			h.expectMigrated(result)
		} else {
			h.expectUndone(result, false)
		}
	}
}

func TestSQLiteMigrationOfAServerOnEtcdChangesNothing(t *testing.T) {
	h := newEtcdHost(t)
	h.list(localPath, self)
	before, process := h.files(), h.stand.process()
	h.Expect(h.apply(migrationPlan())).To(Equal(nodeplan.Result{State: nodeplan.Succeeded}))
	h.Expect(h.files()).To(Equal(before))
	h.Expect(h.stand.process()).To(Equal(process))
}

func TestSQLiteRefusals(t *testing.T) {
	for words, c := range map[string]struct{ path, content string }{
		"has data both in":          {walPath, "stale"},
		"would leave SQLite":        {configPath, migratedConfig},
		"has a datastore-endpoint":  {configPath, sqliteConfig + "datastore-endpoint: postgres://db\n"},
		"config.yaml.d/theirs.yaml": {configPath + ".d/theirs.yaml", "cluster-init: false\n"},
	} {
		h := newSQLiteHost(t)
		h.write(c.path, c.content)
		h.expectRefusal(migrationPlan(), words)
	}

	h := newSQLiteHost(t)
	plan := h.restorePlan("backup")
	plan.Datastore.Restore.Snapshot = "nightly"
	h.expectRefusal(plan, "the snapshot nightly is a snapshot of etcd, and this cluster keeps its data in SQLite")
	h.write(walPath, "old")
	h.expectRefusal(h.restorePlan("backup"), "this server has data of etcd")
}

func TestSQLiteBackUp(t *testing.T) {
	h, uploads := newSQLiteHost(t), make(chan string, 1)
	bucket := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		checksum := md5.Sum(body)
		switch {
		case r.URL.RawQuery == "signature=moved-secret":
			http.Redirect(w, r, "/elsewhere", http.StatusMovedPermanently)
		case r.Method != http.MethodPut:
		case r.URL.RawQuery != "signature=good-secret":
			http.Error(w, "<Error><Code>SignatureDoesNotMatch</Code><Provided>"+r.URL.RawQuery+"</Provided></Error>", http.StatusForbidden)
		case r.ContentLength != int64(len(body)) || r.Header.Get("Content-MD5") != base64.StdEncoding.EncodeToString(checksum[:]):
			w.WriteHeader(http.StatusBadRequest)
		default:
			uploads <- string(body)
		}
	}))
	defer bucket.Close()
	link := func(signature string) nodeplan.Source {
		return nodeplan.Source{URL: bucket.URL + "/backups/a?signature=" + signature, CA: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: bucket.Certificate().Raw})}
	}

	uploaded, err := h.BackUp(t.Context(), link("good-secret"))
	h.Expect(err).NotTo(HaveOccurred())
	archive := <-uploads
	h.Expect(uploaded.Size).To(BeEquivalentTo(len(archive)))
	h.Expect(h.stateOfArchive(archive).Keys).To(Equal(h.state(h.root + sqliteData).Keys))

	for words, source := range map[string]nodeplan.Source{
		"403 SignatureDoesNotMatch": link("bad-secret"), "301 Moved": link("moved-secret"), "certificate": {URL: link("good-secret").URL},
	} {
		h.Expect(h.BackUp(t.Context(), source)).Error().To(MatchError(And(ContainSubstring(words), Not(ContainSubstring("-secret")))))
	}
	h.Expect(h.ownFiles()).To(ConsistOf("kthrees-node"))

	h.begin(migrationPlan())
	h.Expect(h.BackUp(t.Context(), link("good-secret"))).Error().To(MatchError(ContainSubstring("the update etcd is running")))
	h.expectMigrated(h.finish("etcd"))
	h.Expect(h.BackUp(t.Context(), link("good-secret"))).Error().To(MatchError(ContainSubstring("has data of etcd")))
}
