package k3sconfig

// DatastoreKind is where a cluster keeps its data.
type DatastoreKind int

// The kinds of datastore.
const (
	// Etcd has a member on each server.
	Etcd DatastoreKind = iota
	// External is a database of the user's. The servers hold no data.
	External
	// SQLite is a file on the only server.
	SQLite
)

// datastoreValues are the kinds as a birth record has them. Etcd is k3s's default, and is left out there.
var datastoreValues = [...]string{Etcd: "embedded", External: "external", SQLite: "sqlite"}

func (k DatastoreKind) String() string {
	return [...]string{Etcd: "Etcd", External: "External", SQLite: "SQLite"}[k]
}

// Datastore gives the cluster's kind of datastore.
func (f Fixed) Datastore() DatastoreKind {
	switch f.Effective("datastore") {
	case datastoreValues[Etcd]:
		return Etcd
	case datastoreValues[SQLite]:
		return SQLite
	}
	return External
}

// WithDatastore gives the values of a cluster that is born on a datastore, or has moved to it.
func (f Fixed) WithDatastore(kind DatastoreKind) Fixed {
	return f.with("datastore", datastoreValues[kind])
}

// HasExternalDatastore reports whether the servers hold no data.
func (f Fixed) HasExternalDatastore() bool { return f.Datastore() == External }
