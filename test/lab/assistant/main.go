// Assistant runs beside the lab's management cluster. It wakes the Docker provider, and can stand in for cert-manager.
package main

import (
	"errors"
	"flag"
	"log"

	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

var issueCertificates = flag.Bool("issue-certificates", false, "stand in for cert-manager")

func main() {
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if err := clusterv1.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	if *issueCertificates {
		err = errors.Join(addIssuer(mgr), addInjectors(mgr))
	}
	if err := errors.Join(err, mgr.Add(waker{mgr.GetAPIReader(), mgr.GetClient()})); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
