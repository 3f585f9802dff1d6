// Package simulator drives the control plane's decisions against a model of etcd, k3s, kthrees-node, Cluster API and a bucket.
// The packages decision, preflight, operation, update, nodechange, maintenance, probe and plan are real.
// All else, the controller's loop included, is a model.
//
// A history is a seeded series of faults, edits and reconciles. Each decision is judged by what its probe could know.
// The world may change before the step is taken, and then only etcd's own check stands between it and the quorum.
// At the end the faults stop, an operator does what the conditions ask, and the cluster must settle.
//
// A drill is a history of one operation on the cluster's own hosts, with the real packages procedure and keyring.
// It is played once to find its points: before each write, after it, and after each effect that is not yet noted.
// Mishaps then strike at those points. With -every-point, each strikes alone at each of them, which takes some minutes.
package simulator
