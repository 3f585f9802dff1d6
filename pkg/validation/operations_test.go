package validation_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kthrees/cluster-api-k3s/pkg/validation"
)

func TestARequestAtCreationWillNotRun(t *testing.T) {
	for field, request := range map[string]string{"rotate": "{id: a, kind: EncryptionKey}", "recover": "{id: a, from: a}", "moveEndpoint": "{id: a, host: a, port: 1}"} {
		g := NewWithT(t)
		expect(g, validation.ControlPlane(controlPlane(g, field+": "+request), nil, validation.Cluster{}), "warn "+field+": will not run")
	}
}

func TestRequestsForOperations(t *testing.T) {
	server := func(fields string) string { return "kthreesConfigSpec: {serverConfig: {" + fields + "}}, " }
	s3, datastore := server(`etcdSnapshots: {s3: {secretName: a}}`), server(`datastore: {secretName: a}`)
	move := func(host string) string { return `moveEndpoint: {id: a, port: 6443, host: "` + host + `"}` }
	const newKey, local = `rotate: {id: a, kind: EncryptionKey}`, `restore: {id: a, snapshot: a, inPlace: true, machine: m}`
	for _, c := range []struct{ shared, old, edit, want string }{
		{``, ``, `rotate: {id: a, kind: Token, secretName: a}`, ""},
		{``, ``, `rotate: {id: "a b", kind: CA}`, "refuse rotate.id: an ID"},
		{``, ``, `rotate: {id: a, kind: CA, secretName: A_B}`, "refuse rotate.secretName: name of an object"},
		{``, ``, `rotate: {id: a, kind: Certificates, secretName: a}`, "refuse rotate.secretName: Token and CA"},
		{``, `rotate: {id: a, kind: CA}`, `rotate: {id: a, kind: Token}`, "refuse rotate.id: a new one"},
		{``, `rotate: {id: a, kind: CA}`, `rotate: {id: b, kind: Token}`, ""},
		{``, ``, newKey, "refuse rotate.kind: secretsEncryption"},
		{``, newKey, newKey + `, replicas: 5`, ""},
		{server(`secretsEncryption: true`), ``, newKey, ""},
		{server(`extraConfig: {secrets-encryption: true}`), ``, newKey, ""},
		{server(`secretsEncryption: true, extraConfig: {secrets-encryption-provider: secretbox}`), ``, newKey, "refuse rotate.kind: has secretbox"},

		{``, ``, `recover: {id: a, from: m}`, ""},
		{``, ``, `recover: {id: a, from: M_1}`, "refuse recover.from: name of an object"},
		{``, `recover: {id: a, from: m}`, `recover: {id: a, from: other}`, "refuse recover.id: a new one"},
		{datastore, ``, `recover: {id: a, from: m}`, "refuse recover: no etcd"},

		{``, ``, local, ""},
		{s3, ``, `restore: {id: a, snapshot: a, inPlace: true}`, ""},
		{``, ``, `restore: {id: a, snapshot: a, inPlace: true}`, "refuse restore.machine: name the server"},
		{s3, ``, `restore: {id: a, snapshot: a, inPlace: false, machine: m}`, "refuse restore.machine: needs inPlace"},
		{datastore, ``, local, "refuse restore.inPlace: no etcd"},
		{``, ``, local + `, version: v1.34.2+k3s1`, "refuse restore.inPlace: keep v1.34.1+k3s2"},
		{``, local, local + `, version: v1.34.2+k3s1`, ""},
		{s3, `restore: {id: a, snapshot: a}`, `restore: {id: a, snapshot: a, inPlace: true}`, "refuse restore.id: a new one"},
		{s3, `restore: {id: a, snapshot: a}`, `restore: {id: a, snapshot: a, inPlace: false, saveCurrent: false}`, ""},

		{``, ``, move("API.example.com"), ""},
		{``, ``, move("192.0.2.1"), ""},
		{``, ``, move("2001:db8::1"), ""},
		{``, ``, move("[2001:db8::1]"), "refuse moveEndpoint.host: brackets"},
		{``, ``, move("a.example:6443"), "refuse moveEndpoint.host: port"},
		{``, ``, move("192.0.2.300"), "refuse moveEndpoint.host: neither"},
		{``, ``, move("0.0.0.0"), "refuse moveEndpoint.host: can reach"},
		{``, move("a"), move("b"), "refuse moveEndpoint.id: a new one"},

		{``, ``, `rollout: {strategy: {type: InPlace}, before: {certificatesExpiryDays: 30}}`, "warn certificatesExpiryDays: a restart renews"},
	} {
		t.Run(c.shared+c.old+" to "+c.edit, func(t *testing.T) {
			g := NewWithT(t)
			old := controlPlane(g, c.shared+c.old)
			expect(g, validation.ControlPlane(controlPlane(g, c.shared+c.edit), old, validation.Cluster{}.Assuming(&old.Spec)), c.want)
		})
	}
}
